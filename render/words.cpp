#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>

#include "render/format.hpp"

namespace ringside {

std::optional<std::string> words_of(const Cell& cell, std::string_view separator) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* list = std::get_if<std::vector<std::string>>(&cell)) {
    return fmt::format("{}", fmt::join(*list, separator));
  }
  const auto* pairs = std::get_if<std::map<std::string, std::string>>(&cell);
  if (pairs == nullptr) return std::nullopt;
  std::vector<std::string> words;
  for (const auto& [name, value] : *pairs) words.push_back(fmt::format("{}={}", name, value));
  return words_of(words, separator);
}

std::string cell_text(const Cell& cell, int decimals) {
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "yes" : "no";
  if (const auto* count = std::get_if<std::int64_t>(&cell)) return std::to_string(*count);
  if (const auto* number = std::get_if<double>(&cell)) {
    const bool rounds_to_zero = std::abs(*number) * std::pow(10, decimals) < 0.5;
    return fmt::format("{:.{}f}", rounds_to_zero ? 0.0 : *number, decimals);
  }
  return printable(words_of(cell, " ").value_or("-"));
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, ' ');
  if (std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; })) return text;
  using nlohmann::ordered_json;
  text = ordered_json::parse(ordered_json(text).dump(-1, ' ', false, ordered_json::error_handler_t::replace))
             .get<std::string>();
  for (std::size_t index = 0; index < text.size(); ++index) {
    const std::string_view rest = std::string_view{text}.substr(index);
    // U+0080 to U+009F are control characters too, and XML forbids U+FFFE and U+FFFF.
    if (rest.starts_with('\xC2') && static_cast<unsigned char>(rest[1]) < 0xA0) {
      text.replace(index, 2, " ");
    } else if (rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF")) {
      text.replace(index, 3, " ");
    }
  }
  return text;
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (std::size_t first = 0, end = 0; first <= text.size(); first = end + 1) {
    end = std::min(text.find('\n', first), text.size());
    lines += (first > 0 ? "\n" : "") + printable(std::string{text.substr(first, end - first)});
  }
  return lines;
}

}  // namespace ringside
