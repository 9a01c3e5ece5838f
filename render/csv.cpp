#include <fmt/format.h>

#include <ostream>

#include "render/format.hpp"

namespace ringside {
namespace {

std::string csv_field(std::string text) {
  // A spreadsheet would run text that starts like a formula, and in some countries it parts cells at semicolons.
  for (std::size_t place = text.size(); place-- > 0;) {
    const bool may_start_cell = place == 0 || text[place - 1] == ';';
    if (may_start_cell && contains("=+-@", text.substr(place, 1))) text.insert(place, "'");
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + "\"";
}

std::string field(const Cell& cell) {
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "true" : "false";
  if (const auto* count = std::get_if<std::int64_t>(&cell)) return std::to_string(*count);
  if (const auto* number = std::get_if<double>(&cell)) return fmt::format("{:.9g}", *number);
  return csv_field(printable(words_of(cell, ";").value_or("")));
}

template <class Items, class ToField>
std::string line(const Items& items, ToField to_field) {
  std::vector<std::string> fields;
  fields.reserve(items.size());
  for (const auto& item : items) fields.push_back(to_field(item));
  return fmt::format("{}\n", fmt::join(fields, ","));
}

}  // namespace

void write_csv(std::ostream& out, const Document& document) {
  if (document.tables.empty()) return;
  const Table& first = document.tables.front();
  out << line(first.columns, [](const Column& column) { return csv_field(column.key); });
  for (const Table& table : document.tables) {
    if (table.key == first.key) table.for_each_row([&](const std::vector<Cell>& row) { out << line(row, field); });
  }
}

}  // namespace ringside
