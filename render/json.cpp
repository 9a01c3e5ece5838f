#include <nlohmann/json.hpp>
#include <set>

#include "render/format.hpp"

namespace ringside {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema = 1;

Json row_json(const Table& table, const std::vector<Cell>& row);

Json to_json(const Cell& cell) {
  return std::visit(
      []<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, std::monostate>) {
          return Json{};
        } else if constexpr (std::is_same_v<Value, std::shared_ptr<const Table>>) {
          Json list = Json::array();
          for (const auto& row : value->rows) list.push_back(row_json(*value, row));
          return list;
        } else {
          return Json(value);
        }
      },
      cell);
}

Json row_json(const Table& table, const std::vector<Cell>& row) {
  Json object;
  for (std::size_t index = 0; index < row.size(); ++index) object[table.columns.at(index).key] = to_json(row[index]);
  return object;
}

/// `line_start` is a line feed and the indentation of where the value stands.
void append(const Json& value, std::string_view line_start, std::string& text) {
  const std::string dumped = value.dump(2, ' ', false, Json::error_handler_t::replace);
  std::string_view rest = dumped;
  for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    text.append(rest.substr(0, end)).append(line_start);
    rest.remove_prefix(end + 1);
  }
  text += rest;
}

/// Row by row, since a tree of all would take several times the memory of their text.
void append_list(const std::vector<Table>& tables, const std::string& key, std::string& text) {
  text += '[';
  for (const Table& table : tables) {
    if (!table.in_json || table.key != key) continue;
    for (const auto& row : table.rows) {
      text += text.back() == '[' ? "\n    " : ",\n    ";
      append(row_json(table, row), "\n    ", text);
    }
  }
  text += text.back() == '[' ? "]" : "\n  ]";
}

}  // namespace

std::string render_json(const Document& document) {
  Json members{{"schema", schema}};
  for (const auto& [key, value] : document.facts) members[key] = to_json(value);
  std::set<std::string> lists;
  for (const Table& table : document.tables) {
    if (table.in_json && lists.insert(table.key).second) members[table.key] = nullptr;
  }
  members["warnings"] = document.warnings;

  std::string text = "{";
  for (const auto& member : members.items()) {
    text += (text.size() > 1 ? ",\n  " : "\n  ") + Json(member.key()).dump() + ": ";
    if (lists.contains(member.key())) {
      append_list(document.tables, member.key(), text);
    } else {
      append(member.value(), "\n  ", text);
    }
  }
  text += "\n}\n";
  return text;
}

}  // namespace ringside
