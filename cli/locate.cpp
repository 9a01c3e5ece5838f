#include "diagnose/locate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/data.hpp"
#include "cli/output.hpp"
#include "cli/pages/pages.hpp"
#include "cli/verdict_report.hpp"
#include "importers/slurm.hpp"
#include "measure/launch/hosts.hpp"

namespace ringside {
namespace {

Table suspects_table(const std::vector<LocatedSuspect>& suspects) {
  Table table{.key = "suspects",
              .title = "Suspects, the likeliest first",
              .columns = {{"kind"},
                          {"hosts"},
                          {"name"},
                          {"suspect", "suspect"},
                          {"rate_percent", "of the healthy rate", "%", 1},
                          {"slow_runs", "slow runs"},
                          {"failed_runs", "failed"},
                          {"healthy_runs", "healthy"},
                          {"cannot_tell_from"},
                          {"next_test"}}};
  for (const LocatedSuspect& suspect : suspects) {
    std::vector<std::string> rivals;
    std::ranges::transform(suspect.rivals, std::back_inserter(rivals), &Part::text);
    const Part& part = suspect.part;
    table.rows.push_back({std::string{part_names[part.kind]}, part.hosts, unless_empty(part.name), part.text(),
                          suspect.slowness ? Cell{100 * std::exp(-*suspect.slowness)} : Cell{}, suspect.slow,
                          suspect.failed, suspect.healthy, std::move(rivals), suspect.next_test});
  }
  return table;
}

/// Of the hosts that the scenario knows by name, as the runs spell them.
Leaves leaves_in(const Scenario& scenario, std::span<const Observation> runs) {
  const Cluster& cluster = scenario.cluster;
  Leaves leaves;
  if (cluster.names.given() == 0 || !cluster.network || cluster.network->fabric->description().empty()) return leaves;
  for (const Observation& run : runs) {
    for (const std::string& name : run.hosts) {
      const int host = cluster.names.find(name).value_or(cluster.nodes);
      if (host < cluster.nodes)
        leaves[name] = scenario.topology.device_name(cluster.network->fabric->socket(host, 0).edge);
    }
  }
  return leaves;
}

void add_host_metrics(const Location& location, Judgement& judgement) {
  judgement.metrics.push_back({"ringside_locate_hosts_not_tested",
                               "Hosts that no run covered.",
                               {},
                               static_cast<double>(location.not_tested.size())});
  std::set<std::string> suspected;
  for (const LocatedSuspect& suspect : location.suspects) {
    const Part& part = suspect.part;
    if (part.kind == Part::Kind::host) suspected.insert(part.hosts.begin(), part.hosts.end());
    judgement.metrics.push_back({"ringside_locate_suspect_rate_ratio",
                                 "A suspect's share of the healthy rate; 0 where its runs failed.",
                                 {{"kind", std::string{part_names[part.kind]}}, {"suspect", part.text()}},
                                 suspect.slowness ? std::exp(-*suspect.slowness) : 0});
  }
  for (const std::string& host : location.tested) {
    judgement.metrics.push_back({"ringside_locate_host_suspected",
                                 "1 for a tested host that is a suspect itself.",
                                 {{"host", host}},
                                 suspected.contains(host) ? 1.0 : 0.0});
  }
}

}  // namespace

Result locate(const Arguments& arguments, std::istream& in, Warnings& warnings) {
  const Strictness strictness = strictness_of(arguments);
  const Models models{arguments, warnings};
  Fleet fleet{.expectations = models.expectations()};
  if (!arguments.hosts.empty()) fleet.hosts = parse_hosts(arguments.hosts, {"--hosts"}).names;
  if (!arguments.switches.empty()) fleet.leaves = read_leaves(arguments.switches);
  const Data data = load_data(arguments, in, warnings);
  if (arguments.switches.empty() && fleet.expectations != nullptr)
    fleet.leaves = leaves_in(fleet.expectations->scenario(), data.runs);
  Location location = locate(data.runs, fleet, strictness);
  std::ranges::move(skipped_findings(data), std::back_inserter(location.findings));

  Result result = verdict_report(
      "locate",
      {fmt::format("Data: {} on {}; {}", counted(std::ssize(data.runs), "run"),
                   counted(std::ssize(location.tested), "tested host"),
                   counted(std::ssize(location.suspects), "suspect")),
       fleet.expectations == nullptr
           ? "Judged by the fastest runs of each job, so what slows all hosts alike is not seen; --scenario shows that"
           : "Judged by the fastest runs of each job, and those by the scenario's model"},
      {"suspect"}, std::move(location.findings));
  result.document.facts.emplace_back("tested", location.tested);
  result.document.facts.emplace_back("not_tested", location.not_tested);
  add_main_table(suspects_table(location.suspects), result.document);
  result.document.tables.push_back(skipped_table(data));
  add_host_metrics(location, result.judgement);
  if (wants_charts(arguments)) draw_fleet(data.runs, location, *result.document.page);
  return result;
}

}  // namespace ringside
