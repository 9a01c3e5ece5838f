#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "render/format.hpp"

namespace ringside {
namespace {

std::string comment(const std::string& text) { return text.empty() ? "#\n" : "# " + printable(text) + "\n"; }

struct ShownColumn {
  std::size_t index = 0;
  int decimals = 0;
  std::string title;
  std::string unit;
  std::size_t width = 0;
  bool is_text = false;
};

std::vector<ShownColumn> shown_columns(const Table& table) {
  std::vector<ShownColumn> shown;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    const std::string unit = column.unit.empty() ? "" : "(" + column.unit + ")";
    if (!column.title.empty())
      shown.push_back({index, column.decimals, column.title, unit, std::max(column.title.size(), unit.size())});
  }
  table.for_each_row([&](const std::vector<Cell>& row) {
    for (ShownColumn& column : shown) {
      column.width = std::max(column.width, cell_text(row.at(column.index), column.decimals).size());
      column.is_text = column.is_text || words_of(row.at(column.index), "").has_value();
    }
  });
  return shown;
}

void write_table(std::ostream& out, const Table& table) {
  const std::vector<ShownColumn> columns = shown_columns(table);
  const auto write_line = [&](std::string line, const std::function<std::string(const ShownColumn&)>& text_in) {
    for (const ShownColumn& column : columns)
      line += fmt::format(fmt::runtime(column.is_text ? "  {:<{}}" : "  {:>{}}"), text_in(column), column.width);
    line.erase(line.find_last_not_of(' ') + 1);
    if (line != "#" && table.row_count() > 0) out << line << '\n';
  };
  if (!table.title.empty()) out << comment(table.title);
  write_line("#", &ShownColumn::title);
  write_line("#", &ShownColumn::unit);
  table.for_each_row([&](const std::vector<Cell>& row) {
    write_line(" ", [&](const ShownColumn& column) { return cell_text(row[column.index], column.decimals); });
  });
  for (const std::string& note : table.notes) out << comment(note);
}

}  // namespace

void write_text(std::ostream& out, const Document& document) {
  for (const std::string& line : document.heading) out << comment(line);
  bool has_begun = !document.heading.empty();
  for (const Table& table : document.tables) {
    if (!table.in_text) continue;
    if (std::exchange(has_begun, true)) out << comment("");
    write_table(out, table);
  }
}

}  // namespace ringside
