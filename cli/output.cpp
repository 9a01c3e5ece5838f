#include "cli/output.hpp"

#include <ostream>

#include "core/file.hpp"

namespace ringside {

Output::Output(const Arguments& arguments)
    : format_{format_names.parse(arguments.format, {"--format"})},
      report_{arguments.report},
      report_format_{report_.empty() ? format_ : format_of_file(report_, {"--report"})} {}

void Output::write(const Document& document, std::ostream& out) const {
  // The file comes first: a reader that closes the pipe ends the process.
  if (!report_.empty()) replace_file(report_, render(document, report_format_), {"--report"});
  out << render(document, format_) << std::flush;
  if (!out) throw InputError{{}, "cannot write to standard output; check the free space where it is redirected"};
}

}  // namespace ringside
