#include <nlohmann/json.hpp>

#include "report/format.hpp"

namespace ringside {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema = 1;

void append_rows(const Table& table, Json& list);

Json to_json(const Cell& cell) {
  return std::visit(
      []<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, std::monostate>) {
          return Json{};
        } else if constexpr (std::is_same_v<Value, std::shared_ptr<const Table>>) {
          Json list = Json::array();
          append_rows(*value, list);
          return list;
        } else {
          return Json(value);
        }
      },
      cell);
}

void append_rows(const Table& table, Json& list) {
  for (const auto& row : table.rows) {
    Json& object = list.emplace_back();
    for (std::size_t index = 0; index < row.size(); ++index) object[table.columns.at(index).key] = to_json(row[index]);
  }
}

}  // namespace

std::string render_json(const Document& document) {
  Json root{{"schema", schema}};
  for (const auto& [key, value] : document.facts) root[key] = to_json(value);
  for (const Table& table : document.tables) {
    if (!table.in_json) continue;
    if (!root.contains(table.key)) root[table.key] = Json::array();
    append_rows(table, root[table.key]);
  }
  root["warnings"] = document.warnings;
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ringside
