#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "cli/commands.hpp"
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
  for (const std::string& word : arguments.data) {
    std::error_code absent;
    if (fs::equivalent(word, arguments.output, absent))
      throw InputError{{"-o"}, fmt::format("'{}' is also an input; give a new name, such as cluster.toml", word)};
    evidence.add(source_named(word, in));
  }
  if (!arguments.data.empty()) return evidence;
  evidence.node = inspect_this_machine(arguments.sysfs, evidence.notes);
  evidence.sources = {arguments.sysfs == "/sys" ? "this machine" : arguments.sysfs};
  if (evidence.node->gpus == 0)
    evidence.notes.emplace_back("No GPU was found, so the job is MPI's; job.ranks_per_node gives its processes.");
  return evidence;
}

/// An earlier scenario may have been edited by hand.
void write_scenario(const std::string& file, const std::string& text, Warnings& warnings) {
  std::error_code absent;
  if (fs::is_regular_file(file, absent) && fs::file_size(file, absent) > 0) {
    std::string kept = file + ".bak";
    for (int number = 2; fs::exists(kept, absent); ++number) kept = fmt::format("{}.bak{}", file, number);
    fs::copy_file(file, kept);
    warnings.add({file}, "existed; its earlier text is kept in " + kept);
  }
  replace_file(file, text, {"-o"});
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
  write_scenario(arguments.output, made.text, warnings);
  lines.push_back(fmt::format("Next: '{}' shows it, and '{}' predicts",
                              CommandLine{{"predict-cli", "topology", arguments.output}}.text(),
                              CommandLine{{"predict-cli", arguments.output}}.text()));
  return result;
}

}  // namespace ringside
