// The commands that give a verdict: `check`, `compare`, `locate` and `accept`.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "api/commands.hpp"
#include "api/fleet.hpp"
#include "config/gpu_presets.hpp"
#include "config/scenario.hpp"
#include "diagnose/audit.hpp"
#include "diagnose/impossible.hpp"
#include "diagnose/merging.hpp"
#include "measure/launch/hosts.hpp"

namespace ringside {
namespace {

Strictness strictness_of(std::optional<double> threshold, std::optional<double> false_alarms = {}) {
  Strictness strictness;
  if (threshold)
    strictness.threshold = slowness_of(checked_number(*threshold, {{"--threshold"}, "the percentage"}, 0.1, 99) / 100);
  if (false_alarms)
    strictness.false_alarms = checked_number(*false_alarms, {{"--false-alarms"}, "the percentage"}, 0.0001, 50) / 100;
  return strictness;
}

/// Null without a scenario.
std::unique_ptr<Expectations> expectations_of(const api::JudgeRequest& request, Warnings& warnings) {
  if (request.scenario.empty()) {
    if (!request.calibration.empty() || !request.set.empty() || !request.gpus.empty())
      throw InputError{{}, "--calibration, --set and --gpus need a scenario; give --scenario"};
    return nullptr;
  }
  Scenario scenario = read_scenario(load_settings(request), warnings);
  return std::make_unique<Expectations>(std::move(scenario), load_calibration(request.calibration));
}

/// The runs from --since on.
Data load_runs(const api::DataInput& input, const std::string& since, Context& context,
               bool debug_logs_suffice = false) {
  const Timestamp first = since.empty() ? Timestamp{} : parse_timestamp(since, {"--since"});
  Data data = load_data(input, context, debug_logs_suffice);
  if (since.empty()) return data;
  RunDates dates;
  std::erase_if(data.runs, [&](const Observation& run) { return dates.of(run) < first; });
  for (SkippedFile& file : data.skipped)
    file.may_be_lost_run &= dates.find({.source = {file.name}}).value_or(first) >= first;
  std::erase_if(data.debug_logs, [&](const Observation& log) { return dates.find(log).value_or(first) < first; });
  if (data.runs.empty())
    throw InputError{{"--since"}, fmt::format("no run is of {} or later; give an earlier date", since)};
  return data;
}

/// A date without a time stands for the whole of that day.
std::optional<Timestamp> accepted_until(const std::string& date) {
  if (date.empty()) return std::nullopt;
  const Timestamp given = parse_timestamp(date, {"--accept-level"});
  return given == day_of(given) ? given + std::chrono::days{1} - std::chrono::seconds{1} : given;
}

void add_lost_runs(const Data& data, std::vector<Finding>& findings) {
  std::vector<std::string> names;
  for (const SkippedFile& file : data.skipped) {
    if (file.may_be_lost_run) names.push_back(fmt::format("{} ({})", file.name, file.reason));
  }
  if (names.empty()) return;
  findings.push_back({Verdict::inconclusive, "empty", "",
                      fmt::format("no results in {}; the benchmark may not have started. Repeat it, or remove the file",
                                  abridged(names))});
}

void put_worst_first(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater{}, &Finding::verdict);
}

/// Adds a finding for files that may be failed launches, merges those with one cause, and puts the worst first.
void conclude(std::vector<Finding>& findings, std::initializer_list<const Data*> sides) {
  for (const Data* data : sides) add_lost_runs(*data, findings);
  merge_alike(findings);
  put_worst_first(findings);
}

/// With a scenario, the commands hold the runs to its links themselves.
void add_impossible_speeds(const Data& data, const Expectations* expectations, std::vector<Finding>& findings) {
  if (expectations == nullptr)
    std::ranges::move(impossible_speeds(data.runs, *read_gpus({})), std::back_inserter(findings));
}

CheckResult audit_alone(const Data& data, const Scenario* scenario) {
  std::vector<Finding> findings = audit(data.debug_logs, scenario);
  const SkippedFile& first =
      *std::ranges::find(data.skipped, data.debug_logs.front().source.source, &SkippedFile::name);
  findings.push_back(
      {Verdict::inconclusive, "empty", "",
       fmt::format("no speed is judged in {} ({}). To judge it, run all_reduce_perf -b 8 -e 8G -f 2 on the same hosts",
                   first.name, first.reason)});
  conclude(findings, {});
  return {.findings = std::move(findings)};
}

/// What `init` guessed, and neither the user's edits nor --set have settled.
std::vector<std::string> open_assumptions(const api::ScenarioInput& input) {
  std::error_code absent;
  std::ifstream file{std::filesystem::is_regular_file(input.scenario, absent) ? input.scenario : ""};
  std::vector<std::string> keys = keys_marked_as_assumed(file);
  for (const api::Override& given : input.set) std::erase(keys, given.key.substr(given.key.rfind('.') + 1));
  return keys;
}

/// `listed` are the hosts that should have been tested, unless --hosts names them.
Fleet fleet_of(const api::LocateRequest& request, Expectations* expectations, std::vector<std::string> listed,
               Data& data) {
  Fleet fleet{.hosts = request.hosts.empty() ? std::move(listed) : parse_hosts(request.hosts, {"--hosts"}).names,
              .expectations = expectations};
  spell_as_listed(fleet.hosts, data.runs);
  std::set<std::string> tested;
  for (const Observation& run : data.runs) tested.insert(run.hosts.begin(), run.hosts.end());
  fleet.leaves = leaves_of(std::vector(tested.begin(), tested.end()), request.switches,
                           expectations != nullptr ? &expectations->scenario() : nullptr);
  if (!fleet.leaves.empty()) return fleet;
  for (const Observation& run : data.runs) fleet.leaves.insert(run.leaves.begin(), run.leaves.end());
  return fleet;
}

}  // namespace

CheckResult check_data(const Data& data, Expectations& expectations, const Strictness& strictness) {
  CheckResult checked = check(data.runs, expectations, strictness);
  std::ranges::move(audit(data.debug_logs, &expectations.scenario()), std::back_inserter(checked.findings));
  conclude(checked.findings, {&data});
  return checked;
}

Comparison compare_data(const Data& before, const Data& after, const Strictness& strictness,
                        Expectations* expectations) {
  Comparison comparison = compare(before.runs, after.runs, strictness, expectations);
  for (const Data* side : {&before, &after}) add_impossible_speeds(*side, expectations, comparison.findings);
  conclude(comparison.findings, {&before, &after});
  return comparison;
}

CheckOutcome execute(const api::CheckRequest& request, Context& context) {
  if (request.data.empty()) {
    throw InputError{
        {},
        "name the measurements, as in 'predict-cli check all_reduce.log' or 'predict-cli check cluster.toml logs/'"};
  }
  const Strictness strictness = strictness_of(request.threshold);
  CheckOutcome outcome{.has_scenario = !request.scenario.empty()};
  if (outcome.has_scenario) {
    outcome.expectations = expectations_of(request, context.warnings);
    outcome.assumed = open_assumptions(request);
  }
  outcome.data = load_runs(request, request.since, context, true);
  if (outcome.data.runs.empty()) {
    outcome.checked = audit_alone(outcome.data, outcome.has_scenario ? &outcome.expectations->scenario() : nullptr);
  } else if (outcome.has_scenario) {
    outcome.checked = check_data(outcome.data, *outcome.expectations, strictness);
  } else {
    check_without_scenario(request, strictness, context, outcome);
  }
  if (outcome.expectations) context.warnings.add(outcome.expectations->warnings());
  return outcome;
}

CompareOutcome execute(const api::CompareRequest& request, Context& context) {
  const std::vector<std::string>& paths = request.data;
  if (paths.empty() || paths.size() > 2) {
    throw InputError{
        {}, "name two files or folders, as in 'predict-cli compare before/ after/', or one that holds a dated series"};
  }
  CompareOutcome outcome{.paths = paths, .strictness = strictness_of(request.threshold, request.false_alarms)};
  const std::unique_ptr<Expectations> expectations = expectations_of(request, context.warnings);
  if (paths.size() == 2 && !request.accept_level.empty()) {
    throw InputError{{"--accept-level"},
                     "is for a dated series; with two sides, make the accepted runs the new BEFORE"};
  }
  for (const std::string& path : paths) {
    outcome.sides.push_back(load_runs({{path}, request.collective, request.ranks, request.nodes, request.run_hosts},
                                      request.since, context));
  }
  const Data& first = outcome.sides.front();
  if (paths.size() == 1) {
    outcome.trend =
        find_trend(first.runs, outcome.strictness, expectations.get(), accepted_until(request.accept_level));
    add_impossible_speeds(first, expectations.get(), outcome.trend.findings);
    conclude(outcome.trend.findings, {&first});
  } else {
    std::error_code absent;
    if (std::filesystem::equivalent(paths.front(), paths.back(), absent))
      context.warnings.add({paths.front()}, "is compared with itself");
    outcome.comparison = compare_data(first, outcome.sides.back(), outcome.strictness, expectations.get());
  }
  if (expectations) context.warnings.add(expectations->warnings());
  return outcome;
}

LocateOutcome execute(const api::LocateRequest& request, Context& context) {
  const Strictness strictness = strictness_of(request.threshold, request.false_alarms);
  const std::unique_ptr<Expectations> expectations = expectations_of(request, context.warnings);
  LocateOutcome outcome{load_runs(request, request.since, context), expectations != nullptr};
  const Fleet fleet = fleet_of(request, expectations.get(), {}, outcome.data);
  outcome.location = locate(outcome.data.runs, fleet, strictness);
  add_impossible_speeds(outcome.data, expectations.get(), outcome.location.findings);
  conclude(outcome.location.findings, {&outcome.data});
  if (expectations) context.warnings.add(expectations->warnings());
  return outcome;
}

AcceptOutcome execute(const api::AcceptRequest& request, Context& context) {
  if (request.scenario.empty() || request.data.empty()) {
    throw InputError{{},
                     "name what was bought and what was measured, as in 'predict-cli accept cluster.toml runs.json'. "
                     "'predict-cli init' writes the first"};
  }
  const Strictness strictness = strictness_of(request.threshold, request.false_alarms);
  std::vector<Floor> floors = parse_floors(request.min_busbw);
  AcceptOutcome outcome{.expectations = expectations_of(request, context.warnings),
                        .assumed = open_assumptions(request)};
  const Scenario& scenario = outcome.expectations->scenario();
  outcome.data = load_runs(request, request.since, context);
  const Fleet fleet = fleet_of(request, outcome.expectations.get(), named_hosts(scenario), outcome.data);
  outcome.leaves = fleet.leaves;
  outcome.acceptance = accept(outcome.data.runs, fleet, std::move(floors), strictness);
  std::vector<Finding>& findings = outcome.acceptance.findings;
  std::ranges::move(audit(outcome.data.debug_logs, &scenario), std::back_inserter(findings));
  add_lost_runs(outcome.data, findings);
  put_worst_first(findings);
  context.warnings.add(outcome.expectations->warnings());
  return outcome;
}

}  // namespace ringside
