#include <fmt/format.h>

#include "core/text.hpp"
#include "core/version.hpp"
#include "packaging/usage.hpp"

namespace ringside {
namespace {

constexpr std::string_view head = R"(.TH PREDICT\-CLI 1 "" "Ringside {}" "User Commands"
.nh
.ad l
.SH NAME
predict\-cli \- predict, measure and judge the collectives of a GPU cluster
.SH SYNOPSIS
.B predict\-cli
.I SCENARIO
.RI [ OPTION ]...
.br
.B predict\-cli
.I COMMAND
.RI [ ARGUMENT ]...
.br
.B predict\-cli
.BR \-\-help " | " \-\-version
.SH DESCRIPTION
{}
.PP
A scenario is a TOML file that describes a cluster and a job;
.B init
writes one. Results go to standard output, and warnings and progress to standard error.
.SH COMMANDS
)";

constexpr std::string_view foot = R"(.SH EXIT STATUS
0 done or pass; 1 fail; 2 bad usage or input, or output that cannot be written; 3 inconclusive.
.SH FILES
Below the prefix of the installation, such as /usr:
.TP
.I share/ringside/scenarios/
The examples.
.TP
.I share/doc/ringside/README.md
The first page of the manual.
.SH SEE ALSO
.BR "ringside\-mpi \-\-help" ,
.BR "ringside\-nccl \-\-help" ,
.BR mpirun (1),
.BR srun (1)
)";

/// Roff would set dashes and quotes as ones that a shell does not take.
std::string escaped(std::string_view text) {
  std::string result = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '-': result += "\\-"; break;
      case '\'': result += "\\(aq"; break;
      case '\\': result += "\\e"; break;
      default: result += letter;
    }
  }
  return result;
}

std::string section_of(const CommandUsage& command) {
  std::string text = fmt::format(".SS {}\n{}.\n", command.name, escaped(command.summary));
  for (const OptionUsage& option : command.options) {
    if (option.names.back() == "--help") continue;
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", escaped(fmt::to_string(fmt::join(option.names, ", "))),
                        escaped(option.value), escaped(option.help));
  }
  for (const std::string_view line : split(command.footer, "\n")) text += ".PP\n" + escaped(line) + "\n";
  return text;
}

}  // namespace

std::string man_page(const Usage& usage) {
  std::string text = fmt::format(head, ringside_version, escaped(usage.summary));
  for (const CommandUsage& command : usage.commands) text += section_of(command);
  return text.append(foot);
}

}  // namespace ringside
