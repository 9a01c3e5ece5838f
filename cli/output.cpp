#include "cli/output.hpp"

#include <algorithm>
#include <ostream>

#include "core/file.hpp"

namespace ringside {

Output::Output(const Arguments& arguments)
    : format_{format_names.parse(arguments.format, {"--format"})},
      report_{arguments.report},
      report_format_{report_.empty() ? format_ : format_of_file(report_, {"--report"})} {
  const bool has_verdict = arguments.command == Command::check || arguments.command == Command::compare ||
                           arguments.command == Command::locate;
  const Format special = std::max(format_, report_format_);
  if (special >= Format::prometheus && !has_verdict) {
    throw InputError{{},
                     std::string{format_names[special]} + " is for check, compare and locate; use text, csv or json"};
  }
}

void Output::write(const Result& result, std::ostream& out) const {
  // The file comes first: a reader that closes the pipe ends the process.
  if (!report_.empty()) replace_file(report_, render(result.document, report_format_, result.judgement), {"--report"});
  out << render(result.document, format_, result.judgement) << std::flush;
  if (!out) throw InputError{{}, "cannot write to standard output; check the free space where it is redirected"};
}

}  // namespace ringside
