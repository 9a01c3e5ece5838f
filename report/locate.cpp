#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/pages/pages.hpp"
#include "report/verdict_report.hpp"

namespace ringside {
namespace {

constexpr VerdictWords locate_words{
    "locate",
    "Search for slow hosts",
    "that of the other hosts",
    {{"No tested host stands out.", "These measurements do not settle which hosts are healthy.",
      "Part of the cluster is slow or failing."}}};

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

Report report_of(const LocateOutcome& outcome, Format format) {
  const Data& data = outcome.data;
  const Location& location = outcome.location;
  Report result = verdict_report(
      locate_words,
      {fmt::format("Data: {} on {}; {}", counted(std::ssize(data.runs), "run"),
                   counted(std::ssize(location.tested), "tested host"),
                   counted(std::ssize(location.suspects), "suspect")),
       !outcome.has_scenario
           ? "Judged by the fastest runs of each job, so a slowdown of all hosts is not seen; --scenario finds it"
           : "Judged by the fastest runs of each job, and those by the scenario's model"},
      {"suspect"}, location.findings, location.coverage);
  result.document.facts.emplace_back("tested", location.tested);
  result.document.facts.emplace_back("not_tested", location.not_tested);
  add_main_table(suspects_table(location.suspects), result.document);
  result.document.tables.push_back(skipped_table(data));
  add_host_metrics(location, result.judgement);
  if (format == Format::html) draw_fleet(data.runs, location, *result.document.page);
  return result;
}

}  // namespace ringside
