#include "render/format.hpp"

#include <fmt/core.h>

#include <sstream>

namespace ringside {

Format format_of_file(const std::filesystem::path& file, const Place& place) {
  const std::string extension = normalized_name(file.extension().string());
  if (extension == "txt") return Format::text;
  if (extension == "gv") return Format::dot;
  if (extension == "prom") return Format::prometheus;
  if (extension == "xml") return Format::junit;
  if (const auto format = format_names.find(extension)) return *format;
  throw InputError{place, fmt::format("cannot tell the format of '{}'; end its name in .txt, .csv, .json or .html, or "
                                      "for a verdict in .prom or .xml",
                                      file.string())};
}

void write_document(std::ostream& out, const Document& document, Format format, const Judgement& judgement) {
  switch (format) {
    case Format::text: write_text(out, document); break;
    case Format::csv: write_csv(out, document); break;
    case Format::prometheus: out << render_prometheus(judgement); break;
    case Format::junit: out << render_junit(judgement); break;
    case Format::html: out << render_html(document); break;
    default: write_json(out, document);
  }
}

std::string render(const Document& document, Format format, const Judgement& judgement) {
  std::ostringstream out;
  write_document(out, document, format, judgement);
  return std::move(out).str();
}

}  // namespace ringside
