#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/file_safety.hpp"
#include "cli/heading.hpp"
#include "cli/overrides.hpp"
#include "core/file.hpp"
#include "importers/compose.hpp"
#include "measure/launch/command.hpp"

namespace ringside {
namespace {

namespace fs = std::filesystem;

SourceText source_named(const std::string& word, std::istream& in) {
  if (word == "-") return read_source(in, "standard input");
  std::error_code too_long;
  if (!contains(word, " -") || fs::exists(word, too_long)) return read_source(word);
  std::istringstream pasted{word};
  return read_source(pasted, "the pasted command");
}

ClusterEvidence gather_evidence(const Arguments& arguments, std::istream& in) {
  ClusterEvidence evidence;
  for (const std::string& word : arguments.data) evidence.add(source_named(word, in));
  if (!arguments.data.empty()) return evidence;
  evidence.node = inspect_this_machine(arguments.sysfs, evidence.notes);
  evidence.sources = {arguments.sysfs == "/sys" ? "this machine" : arguments.sysfs};
  if (evidence.node->gpus == 0)
    evidence.notes.emplace_back("No GPU was found, so the job is MPI's; job.ranks_per_node gives its processes.");
  return evidence;
}

}  // namespace

Result init(const Arguments& arguments, std::istream& in, Warnings& warnings) {
  const Composition made = compose_scenario(gather_evidence(arguments, in), load_settings(arguments), warnings);
  Result result{{.heading = {"Ringside scenario" + (arguments.output.empty() ? "" : ", written to " + arguments.output),
                             cluster_line(made.cluster)},
                 .facts = {{"kind", "scenario"},
                           {"file", unless_empty(arguments.output)},
                           {"assumptions", made.assumptions},
                           {"notes", made.notes},
                           {"scenario", made.text}}}};
  std::vector<std::string>& lines = result.document.heading;
  for (const std::string& note : made.notes) lines.push_back("Note: " + note);
  for (const std::string& assumption : made.assumptions) lines.push_back("Assumed: " + assumption);
  if (arguments.output.empty()) {
    result.verbatim[Format::text] = made.text;
    return result;
  }
  // An earlier scenario may have been edited by hand.
  keep_copy(arguments.output, arguments.output, warnings);
  replace_file(arguments.output, made.text, {"-o"});
  lines.push_back(fmt::format("Next: '{}' shows it, and '{}' predicts",
                              CommandLine{{"predict-cli", "topology", arguments.output}}.text(),
                              CommandLine{{"predict-cli", arguments.output}}.text()));
  return result;
}

}  // namespace ringside
