// The command `init`.

#include <sstream>

#include "api/commands.hpp"
#include "api/file_safety.hpp"
#include "core/file.hpp"
#include "importers/compose.hpp"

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

ClusterEvidence gather_evidence(const api::InitRequest& request, std::istream& in) {
  ClusterEvidence evidence;
  for (const std::string& word : request.files) evidence.add(source_named(word, in));
  if (!request.files.empty()) return evidence;
  evidence.node = inspect_this_machine(request.sysfs.empty() ? "/sys" : request.sysfs, evidence.notes);
  evidence.sources = {request.sysfs.empty() || request.sysfs == "/sys" ? "this machine" : request.sysfs};
  if (evidence.node->gpus == 0)
    evidence.notes.emplace_back("No GPU was found, so the job is MPI's; job.ranks_per_node gives its processes.");
  return evidence;
}

}  // namespace

InitOutcome execute(const api::InitRequest& request, Context& context) {
  InitOutcome outcome{compose_scenario(gather_evidence(request, context.input()),
                                       load_settings({"", request.set, request.gpus}), context.warnings),
                      request.output};
  if (request.output.empty()) return outcome;
  // An earlier scenario may have been edited by hand.
  keep_copy(request.output, request.output, context.warnings);
  replace_file(request.output, outcome.made.text, {"-o"});
  return outcome;
}

}  // namespace ringside
