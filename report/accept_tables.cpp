#include "report/accept_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/statistics.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

Cell rate_cell(std::optional<Bandwidth> rate) { return rate ? Cell{in_gigabytes_per_second(*rate)} : Cell{}; }

Cell floor_cell(const FleetTest& test) { return test.floor != nullptr ? rate_cell(test.floor->busbw) : Cell{}; }

/// Enough for three digits of the slowest test's rate.
void set_decimals(const FleetTrials& fleet, Table& table) {
  double slowest = 1;
  for (const FleetTest& test : fleet.tests)
    slowest = std::min(slowest, test.usual ? in_gigabytes_per_second(*test.usual) : 1);
  for (Column& column : table.columns) {
    if (column.unit == "GB/s") column.decimals = 2 - static_cast<int>(std::floor(std::log10(slowest)));
  }
}

/// The test inside hosts, or between them, that most trials are of.
std::optional<std::size_t> main_test(const FleetTrials& fleet, bool between_hosts) {
  std::map<std::size_t, int> trials;
  for (const Trial& trial : fleet.trials) {
    if (trial.rate && (trial.hosts.size() > 1) == between_hosts) ++trials[trial.test];
  }
  const auto most = std::ranges::max_element(trials, {}, [](const auto& entry) { return entry.second; });
  return most == trials.end() ? std::nullopt : std::optional{most->first};
}

/// By test, the median of a host's trials, without those that another host spoilt.
std::map<std::size_t, Bandwidth> rates_of_host(const Acceptance& acceptance, const std::string& host) {
  const Attribution& blame = acceptance.attribution;
  if (!blame.trials_of.contains(host)) return {};
  std::map<std::size_t, std::vector<double>> all;
  for (const std::size_t index : blame.trials_of.at(host)) {
    const Trial& trial = acceptance.fleet.trials[index];
    const std::string& culprit = blame.explained_by[index];
    if (trial.rate && (culprit.empty() || culprit == host || blame.faults.contains(host)))
      all[trial.test].push_back(trial.rate->value());
  }
  std::map<std::size_t, Bandwidth> rates;
  for (auto& [test, each] : all) rates[test] = Bandwidth{median(std::move(each))};
  return rates;
}

}  // namespace

std::string verdict_text(PartVerdict verdict) { return std::string{verdict ? verdict_names[*verdict] : "not tested"}; }

Table accepted_hosts_table(const Acceptance& acceptance, const Leaves& leaves) {
  const std::vector<FleetTest>& tests = acceptance.fleet.tests;
  const std::optional<std::size_t> inside = main_test(acceptance.fleet, false);
  const std::optional<std::size_t> between = main_test(acceptance.fleet, true);
  Table table{.key = "hosts",
              .title = "Hosts",
              .columns = {{"host", "host"},
                          {"verdict", "verdict"},
                          {"switch", leaves.empty() ? "" : "switch"},
                          {"alone_busbw_GBps", inside ? "alone" : "", "GB/s"},
                          {"network_busbw_GBps", between ? "network" : "", "GB/s"},
                          {"rate_percent", "of the usual", "%", 0},
                          {"cause", "cause"},
                          {"next_test"},
                          {"rates"}}};
  for (const AcceptedHost& host : acceptance.hosts) {
    const std::map<std::size_t, Bandwidth> rates = rates_of_host(acceptance, host.name);
    const auto rate_in = [&](std::optional<std::size_t> test) {
      return test && rates.contains(*test) ? rate_cell(rates.at(*test)) : Cell{};
    };
    Table all{.columns = {{"test"}, {"busbw_GBps"}}};
    std::optional<double> lowest;
    for (const auto& [index, rate] : rates) {
      const FleetTest& test = tests[index];
      all.rows.push_back({test.name, rate_cell(rate)});
      if (test.usual && (test.hosts <= 2 || index == between))
        lowest = std::min(lowest.value_or(HUGE_VAL), 100 * (rate / *test.usual));
    }
    if (host.verdict == Verdict::fail &&
        !acceptance.fleet.trials[acceptance.attribution.faults.at(host.name).front()].rate)
      lowest.reset();
    const auto leaf = leaves.find(host.name);
    table.rows.push_back({host.name, verdict_text(host.verdict), leaf == leaves.end() ? Cell{} : leaf->second,
                          rate_in(inside), rate_in(between), cell_of(lowest), unless_empty(host.reason),
                          unless_empty(host.next_test), std::make_shared<const Table>(std::move(all))});
  }
  if (inside) table.notes.push_back("alone: the median busbw of " + tests[*inside].name);
  if (between) {
    table.notes.push_back(
        fmt::format("network: the median busbw of {}, without runs beside a failed host", tests[*between].name));
  }
  table.notes.emplace_back(
      "of the usual: the host's rate over that of the other hosts, in the test where that is lowest");
  set_decimals(acceptance.fleet, table);
  return table;
}

Table fleet_tests_table(const Acceptance& acceptance) {
  const FleetTrials& fleet = acceptance.fleet;
  Table table{
      .key = "tests",
      .title = "Tests, with their busbw at the largest size",
      .columns = {{"test", "test"},
                  {"nodes"},
                  {"size_bytes"},
                  {"size", "size"},
                  {"runs", "runs"},
                  {"busbw_GBps", "usual", "GB/s"},
                  {"expected_busbw_GBps", "expected", "GB/s"},
                  {"passes_from_GBps", "passes from", "GB/s"},
                  {"floor_GBps", acceptance.floors.empty() ? "" : "floor", "GB/s"}},
      .notes = {
          "usual: measured, the median of the hosts that do not stand out. expected: predicted from the scenario"}};
  std::vector<std::int64_t> runs(fleet.tests.size());
  for (const Trial& trial : fleet.trials) runs[trial.test] += std::ssize(trial.launches);
  for (std::size_t index = 0; index < fleet.tests.size(); ++index) {
    const FleetTest& test = fleet.tests[index];
    const bool has_size = test.size > Bytes{};
    const std::optional<RunVerdict>& model = test.by_model;
    table.rows.push_back({test.name + (test.measures_links ? "" : ", on one rank"),
                          static_cast<std::int64_t>(test.hosts), has_size ? Cell{whole_bytes(test.size)} : Cell{},
                          has_size ? Cell{format_size(test.size)} : Cell{}, runs[index], rate_cell(test.usual),
                          model ? rate_cell(model->expected) : Cell{}, model ? rate_cell(model->least_passing) : Cell{},
                          floor_cell(test)});
  }
  std::ranges::stable_sort(table.rows, {}, [](const std::vector<Cell>& row) { return std::get<std::int64_t>(row[1]); });
  table.in_text = !table.rows.empty();
  set_decimals(acceptance.fleet, table);
  return table;
}

Table evidence_table(const Acceptance& acceptance) {
  Table table{.key = "evidence",
              .title = "The runs behind each failed host",
              .columns = {{"host", "failed host"},
                          {"test", "test"},
                          {"partners", "with"},
                          {"run", "run"},
                          {"status", "status"},
                          {"busbw_GBps", "busbw", "GB/s"},
                          {"usual_busbw_GBps", "usual", "GB/s"},
                          {"floor_GBps", acceptance.floors.empty() ? "" : "floor", "GB/s"},
                          {"date"},
                          {"command"}}};
  for (const AcceptedHost& host : acceptance.hosts) {
    if (host.verdict != Verdict::fail) continue;
    for (const std::size_t index : acceptance.attribution.faults.at(host.name)) {
      const Trial& trial = acceptance.fleet.trials[index];
      const FleetTest& test = acceptance.fleet.tests[trial.test];
      std::vector<std::string> partners = trial.hosts;
      std::erase(partners, host.name);
      for (const HostRunScore* launch : trial.launches) {
        const Observation& run = *launch->run;
        table.rows.push_back(
            {host.name, test.name, partners, run_name(run), std::string{status_names[run.status]},
             launch->curve != nullptr && test.measures_links ? rate_cell(peak_busbw(*launch->curve)) : Cell{},
             rate_cell(test.usual), floor_cell(test), unless_empty(run.date), unless_empty(run.launch.command)});
      }
    }
  }
  set_decimals(acceptance.fleet, table);
  return table;
}

}  // namespace ringside
