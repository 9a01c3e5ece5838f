#include "cli/output.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>

namespace ringside {
namespace {

/// Through a temporary file, so that a failure leaves an earlier report whole.
void replace_file(const std::filesystem::path& file, const std::string& text) {
  const std::filesystem::path draft = file.string() + ".partial";
  std::ofstream stream{draft, std::ios::binary};
  stream << text;
  stream.close();
  std::error_code failure{stream ? 0 : errno, std::generic_category()};
  if (stream) std::filesystem::rename(draft, file, failure);
  if (stream && !failure) return;
  const std::string reason = failure.message();
  std::filesystem::remove(draft, failure);
  throw InputError{{"--report"},
                   fmt::format("cannot write '{}' ({}); check the folder and its free space", file.string(), reason)};
}

}  // namespace

Output::Output(const Arguments& arguments)
    : format_{format_names.parse(arguments.format, {"--format"})},
      report_{arguments.report},
      report_format_{report_.empty() ? format_ : format_of_file(report_, {"--report"})} {}

void Output::write(const Document& document, std::ostream& out) const {
  // The file comes first: a reader that closes the pipe ends the process.
  if (!report_.empty()) replace_file(report_, render(document, report_format_));
  out << render(document, format_) << std::flush;
  if (!out) throw InputError{{}, "cannot write to standard output; check the free space where it is redirected"};
}

}  // namespace ringside
