#include "render/format.hpp"

#include <fmt/core.h>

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

std::string render(const Document& document, Format format, const Judgement& judgement) {
  switch (format) {
    case Format::text: return render_text(document);
    case Format::csv: return render_csv(document);
    case Format::prometheus: return render_prometheus(judgement);
    case Format::junit: return render_junit(judgement);
    case Format::html: return render_html(document);
    default: return render_json(document);
  }
}

}  // namespace ringside
