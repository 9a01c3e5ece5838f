#include "report/format.hpp"

#include <fmt/core.h>

namespace ringside {

Format format_of_file(const std::filesystem::path& file, const Place& place) {
  const std::string extension = folded(file.extension().string());
  if (extension == "txt") return Format::text;
  if (const auto format = format_names.find(extension)) return *format;
  throw InputError{place,
                   fmt::format("cannot tell the format of '{}'; end its name in .txt, .csv or .json", file.string())};
}

std::string render(const Document& document, Format format) {
  if (format == Format::text) return render_text(document);
  return format == Format::csv ? render_csv(document) : render_json(document);
}

}  // namespace ringside
