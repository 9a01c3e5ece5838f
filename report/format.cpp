#include "report/format.hpp"

#include <fmt/format.h>

namespace ringside {

Format format_of_file(const std::filesystem::path& file, const Place& place) {
  const std::string extension = folded(file.extension().string());
  if (extension == "txt") return Format::text;
  if (const auto format = format_names.find(extension)) return *format;
  throw InputError{place,
                   fmt::format("cannot tell the format of '{}'; end its name in .txt, .csv or .json", file.string())};
}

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

std::string render(const Document& document, Format format) {
  if (format == Format::text) return render_text(document);
  return format == Format::csv ? render_csv(document) : render_json(document);
}

}  // namespace ringside
