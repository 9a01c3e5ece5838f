#include <fmt/core.h>

#include <algorithm>

#include "render/format.hpp"

namespace ringside {
namespace {

using Line = std::vector<std::string>;

std::string comment(const std::string& text) { return text.empty() ? "#\n" : "# " + printable(text) + "\n"; }

/// Appends one column to each line: its title, its unit, then its cells.
void add_column(const Table& table, std::size_t index, std::vector<std::string>& lines) {
  const Column& column = table.columns[index];
  Line cells{column.title, column.unit.empty() ? "" : "(" + column.unit + ")"};
  bool is_text = false;
  for (const auto& row : table.rows) {
    cells.push_back(cell_text(row.at(index), column.decimals));
    is_text = is_text || words_of(row.at(index), "").has_value();
  }
  const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
  for (std::size_t line = 0; line < lines.size(); ++line) {
    lines[line] += is_text ? fmt::format("  {:<{}}", cells[line], width) : fmt::format("  {:>{}}", cells[line], width);
  }
}

std::string table_text(const Table& table) {
  std::vector<std::string> lines{"#", "#"};
  lines.resize(table.rows.size() + 2, " ");
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    if (!table.columns[index].title.empty()) add_column(table, index, lines);
  }
  std::string text = table.title.empty() ? "" : comment(table.title);
  for (std::string& line : lines) {
    line.erase(line.find_last_not_of(' ') + 1);
    if (line != "#" && !table.rows.empty()) text += line + "\n";
  }
  for (const std::string& note : table.notes) text += comment(note);
  return text;
}

}  // namespace

std::string render_text(const Document& document) {
  std::string text;
  for (const std::string& line : document.heading) text += comment(line);
  for (const Table& table : document.tables) {
    if (table.in_text) text += (text.empty() ? "" : comment("")) + table_text(table);
  }
  return text;
}

}  // namespace ringside
