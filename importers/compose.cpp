#include "importers/compose.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/scenario.hpp"
#include "config/toml.hpp"
#include "core/version.hpp"
#include "model/predictor.hpp"
#include "topology/survey/oddities.hpp"

namespace ringside {
namespace {

std::vector<std::string> hosts_in(const SlurmTopology& slurm) {
  std::set<std::string> seen;
  std::vector<std::string> hosts;
  for (const SlurmTopology::Switch& each : slurm.switches) {
    std::ranges::copy_if(each.hosts, std::back_inserter(hosts),
                         [&](const std::string& host) { return seen.insert(host).second; });
  }
  return hosts;
}

/// Returns the file that names them.
std::string name_hosts(ScenarioComposer& composer) {
  ClusterEvidence& evidence = composer.evidence;
  std::vector<std::string>& hosts = composer.hosts;
  std::string source;
  if (evidence.job.hosts) std::tie(hosts, source) = std::tie(evidence.job.hosts->value, evidence.job.hosts->source);
  std::set<std::string> scheduled;
  if (evidence.slurm) {
    hosts = hosts_in(*evidence.slurm);
    source = evidence.slurm->source;
    for (const std::string& host : hosts) scheduled.insert(lower_case(host.substr(0, host.find('.'))));
  }
  if (!evidence.subnet.members.empty()) {
    const Cabling& cabling = composer.cabling.emplace(cabling_of(evidence.subnet, scheduled, evidence.notes));
    hosts.clear();
    std::ranges::transform(cabling.hosts, std::back_inserter(hosts), &Cabling::Host::name);
    source = cabling.source;
    if (evidence.slurm) {
      evidence.notes.push_back(fmt::format("The switches are those of {}, which has the cables that {} lacks.", source,
                                           evidence.slurm->source));
    }
  }
  if (const Setting* given = composer.draft.find("cluster.hosts")) {
    hosts = names_in(given->names(), most_gpus);
    source = "--set";
  }
  return source;
}

void count_nodes(ScenarioComposer& composer, const std::string& named_by) {
  const JobFacts& job = composer.evidence.job;
  const std::optional<NodeFacts>& node = composer.evidence.node;
  const int per_node = composer.host ? composer.host->gpus_per_node : 0;
  Draft& draft = composer.draft;
  if (!composer.hosts.empty()) {
    draft.put("cluster.nodes", std::to_string(composer.hosts.size()), from(named_by));
    draft.put("cluster.hosts", toml_ranges(composer.hosts), from(named_by));
  } else if (job.nodes) {
    draft.put("cluster.nodes", std::to_string(job.nodes->value), from(job.nodes->source));
  } else if (job.ranks && per_node > 0) {
    draft.put("cluster.nodes", std::to_string((job.ranks->value + per_node - 1) / per_node),
              assumed("as many as the job's ranks fill"));
  } else if (node && node->hosts_in_domain > 1) {
    draft.put("cluster.nodes", std::to_string(node->hosts_in_domain), from(node->source));
  } else {
    draft.put("cluster.nodes", "1", assumed("no file says how many there are"));
  }
  composer.nodes = draft.find("cluster.nodes")->integer(1, most_gpus);
}

void write_job(ScenarioComposer& composer) {
  const JobFacts& job = composer.evidence.job;
  Draft& draft = composer.draft;
  const bool is_placed = draft.find("job.nodes") != nullptr || draft.find("job.hosts") != nullptr ||
                         draft.find("job.placement") != nullptr;
  if (job.nodes && job.nodes->value <= composer.nodes && !is_placed &&
      (job.nodes->value < std::ssize(composer.hosts))) {
    const HostNames names{draft.find("cluster.hosts")->names()};
    const auto is_known = [&](const std::string& host) {
      return names.find(host).value_or(composer.nodes) < composer.nodes;
    };
    const bool has_hosts = job.hosts && std::ranges::all_of(job.hosts->value, is_known);
    if (has_hosts) draft.put("job.hosts", toml_ranges(job.hosts->value), from(job.hosts->source));
    if (job.hosts && !has_hosts) {
      composer.evidence.notes.push_back(job.hosts->source +
                                        ": the fabric lacks some of its hosts, so the job takes the first ones.");
    }
    draft.put("job.nodes", std::to_string(job.nodes->value), from(job.nodes->source));
  }
  if (job.ranks) {
    const int nodes = job.nodes ? job.nodes->value : composer.nodes;
    const int each = (job.ranks->value + nodes - 1) / nodes;
    if (each * nodes != job.ranks->value) {
      composer.evidence.notes.push_back(
          fmt::format("{}: its {} ranks do not fill {} nodes evenly, as a scenario's must.", job.ranks->source,
                      job.ranks->value, nodes));
    }
    if (!composer.host || each != composer.host->gpus_per_node)
      draft.put("job.ranks_per_node", std::to_string(each), from(job.ranks->source));
  }
  if (!composer.host && !job.ranks && composer.nodes == 1)
    draft.put("job.ranks_per_node", "2", assumed("the fewest processes that communicate"));
  for (const auto& [key, fact] : job.keys) draft.put("job." + key, fact.value, from(fact.source));
}

/// A job on all nodes could not run, where the files show no link between some of them.
void keep_job_connected(ScenarioComposer& composer, const Scenario& scenario) {
  const std::vector<std::vector<int>> parts = connected_hosts(scenario.cluster(), scenario.topology());
  if (parts.size() < 2 || composer.draft.find("job.hosts") != nullptr ||
      composer.draft.find("job.placement") != nullptr)
    return;
  std::vector<std::string> names;
  for (const int host : *std::ranges::max_element(parts, {}, &std::vector<int>::size))
    names.push_back(scenario.cluster().names.name(host));
  composer.draft.put("job.hosts", toml_ranges(names),
                     assumed(fmt::format("the largest of {} parts of the network that no link joins", parts.size())));
}

}  // namespace

ComposedScenario compose_scenario(ClusterEvidence evidence, Setting given, Warnings& warnings) {
  given.erase("format");
  ScenarioComposer composer{std::move(evidence), Draft{std::move(given)}};
  const std::string named_by = name_hosts(composer);
  composer.choose_gpu();
  count_nodes(composer, named_by);
  composer.match_nics();
  composer.wire_node();
  composer.wire_network();
  write_job(composer);
  Draft& draft = composer.draft;
  draft.complete();

  const Scenario whole = read_scenario(draft.root(), warnings);
  keep_job_connected(composer, whole);
  const JobModel model{make_scenario(describe_scenario(draft.root(), warnings, whole.asked.cluster), warnings)};
  for (const Collective collective : model.scenario().job.collectives)
    std::ignore = model.predictor(collective, warnings);

  ImportNotes& notes = composer.evidence.notes;
  std::vector<std::string> heading{
      fmt::format("Written by 'predict-cli init' of Ringside {} from {}.", ringside_version,
                  abridged(composer.evidence.sources, 8)),
      "Each key says where it comes from. Check the assumptions; 'predict-cli topology' shows the result."};
  heading.insert(heading.end(), notes.begin(), notes.end());
  return {draft.text(heading), whole.cluster(), draft.assumptions(), std::move(notes)};
}

}  // namespace ringside
