#include "measure/logs/csv_records.hpp"

#include "core/text.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

constexpr int most_lines_of_a_record = 100;

/// Trims a field, no-break spaces included, and drops the apostrophe that stops a spreadsheet from evaluating it.
std::string tidied(std::string_view field) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  field = trimmed(field);
  while (field.starts_with(no_break_space)) field = trimmed(field.substr(no_break_space.size()));
  while (field.ends_with(no_break_space)) field = trimmed(field.substr(0, field.size() - no_break_space.size()));
  if (field.starts_with('\'')) field.remove_prefix(1);
  std::string text{field};
  // The same mark guards a formula after a semicolon.
  for (std::size_t at = text.find(";'"); at != std::string::npos; at = text.find(";'", at + 1)) {
    if (text.find_first_of("=+-@", at + 2) == at + 2) text.erase(at + 1, 1);
  }
  return text;
}

}  // namespace

std::optional<Record> split_record(std::string_view text, char separator) {
  Record fields;
  std::string field;
  bool quoted = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    if (quoted && text.substr(index).starts_with(R"("")")) {
      field += text[index++];
    } else if (letter == '"' && (quoted || trimmed(field).empty())) {
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      fields.push_back(tidied(field));
      field.clear();
    } else {
      field += letter;
    }
  }
  fields.push_back(tidied(field));
  return quoted ? std::nullopt : std::optional{std::move(fields)};
}

std::optional<Record> next_record(Input& input, char separator) {
  auto line = input.next_line();
  if (!line) return std::nullopt;
  const Place start = input.place();
  std::string text;
  std::string plain;
  for (int lines = 0; line && lines < most_lines_of_a_record; ++lines) {
    copy_plain(*line, plain);
    text.append(plain).append("\n");
    if (auto record = split_record(text, separator)) return record;
    line = input.next_line();
  }
  throw InputError{start, "a quote opens here and never closes; close it, and write a quote inside a field as two"};
}

}  // namespace ringside
