#include <nlohmann/json.hpp>
#include <ostream>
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
std::string indented(const Json& value, std::string_view line_start) {
  std::string text;
  const std::string dumped = value.dump(2, ' ', false, Json::error_handler_t::replace);
  std::string_view rest = dumped;
  for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    text.append(rest.substr(0, end)).append(line_start);
    rest.remove_prefix(end + 1);
  }
  return text.append(rest);
}

/// Row by row, since a tree of all would take several times the memory of their text.
void write_list(std::ostream& out, const std::vector<Table>& tables, const std::string& key) {
  out << '[';
  bool is_empty = true;
  for (const Table& table : tables) {
    if (!table.in_json || table.key != key) continue;
    table.for_each_row([&](const std::vector<Cell>& row) {
      out << (std::exchange(is_empty, false) ? "\n    " : ",\n    ") << indented(row_json(table, row), "\n    ");
    });
  }
  out << (is_empty ? "]" : "\n  ]");
}

}  // namespace

void write_json(std::ostream& out, const Document& document) {
  Json members{{"schema", schema}};
  for (const auto& [key, value] : document.facts) members[key] = to_json(value);
  std::set<std::string> lists;
  for (const Table& table : document.tables) {
    if (table.in_json && lists.insert(table.key).second) members[table.key] = nullptr;
  }
  members["warnings"] = document.warnings;

  const char* before = "{\n  ";
  for (const auto& member : members.items()) {
    out << std::exchange(before, ",\n  ") << Json(member.key()).dump() << ": ";
    if (lists.contains(member.key())) {
      write_list(out, document.tables, member.key());
    } else {
      out << indented(member.value(), "\n  ");
    }
  }
  out << "\n}\n";
}

}  // namespace ringside
