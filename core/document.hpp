#pragma once

// A command's result as tables of typed cells, before it is rendered as text, CSV, JSON or HTML.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace ringside {

struct Page;
struct Table;

/// An empty cell is null in JSON. Only JSON shows a table or a list of numbers inside a cell.
using Cell = std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::string>,
                          std::vector<std::int64_t>, std::map<std::string, std::string>, std::shared_ptr<const Table>>;

template <class Value>
[[nodiscard]] Cell cell_of(const std::optional<Value>& value) {
  return value ? Cell{*value} : Cell{};
}
[[nodiscard]] inline Cell unless_empty(std::string text) { return text.empty() ? Cell{} : Cell{std::move(text)}; }

struct Column {
  std::string key;    ///< in CSV and JSON
  std::string title;  ///< in text, which leaves out a column without one
  std::string unit;
  int decimals = 2;  ///< in text
};

struct Table {
  std::string key;  ///< in JSON; tables that share a key have the same columns and form one list
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::vector<std::string> notes;  ///< under the table, in text
  bool in_text = true;
  bool in_json = true;
  /// In place of `rows`, a long table has so many that are made when they are written.
  std::size_t rows_to_make = 0;
  std::function<std::vector<Cell>(std::size_t)> make_row;

  [[nodiscard]] std::size_t row_count() const { return rows.size() + rows_to_make; }
  void for_each_row(const std::function<void(const std::vector<Cell>&)>& visit) const {
    for (const auto& row : rows) visit(row);
    for (std::size_t index = 0; index < rows_to_make; ++index) visit(make_row(index));
  }
};

struct Document {
  std::vector<std::string> heading;                 ///< in text
  std::vector<std::pair<std::string, Cell>> facts;  ///< in JSON
  std::vector<Table> tables;                        ///< CSV holds those with the key of the first
  std::vector<std::string> warnings;
  std::shared_ptr<Page> page;  ///< what HTML shows above the tables
};

}  // namespace ringside
