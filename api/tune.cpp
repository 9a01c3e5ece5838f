// The command `tune`.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "api/runs_file.hpp"
#include "api/tuning_run.hpp"
#include "config/scenario.hpp"
#include "config/workload.hpp"
#include "core/environment.hpp"
#include "core/file.hpp"
#include "model/calibration/use.hpp"
#include "tune/limits.hpp"

namespace ringside {
namespace {

void check_mode(const api::TuneRequest& request) {
  if (request.scenario.empty()) throw InputError{{}, "name a scenario, such as scenarios/dgx_h100.toml"};
  if (request.measure && !request.data.empty())
    throw InputError{{"--measure"}, "makes its own runs; leave out the DATA, or leave out --measure"};
  if (!request.measure &&
      (!request.budget.empty() || !request.runs.empty() || !request.hosts.empty() || !request.env.empty()))
    throw InputError{{}, "--budget, --runs, --hosts and -x are for launches; add --measure"};
  if (!request.measure && request.data.empty() && !request.output.empty())
    throw InputError{{"-o"}, "writes only rules that measurements back; add --measure, or name the DATA"};
  refuse_to_overwrite(request.output, rules_mark, {"-o"});
  if (std::error_code absent; std::filesystem::is_regular_file(request.runs, absent))
    throw InputError{{"--runs"}, "would replace earlier runs; name a new file, and give both to tune afterwards"};
}

/// The options that describe the job change the scenario, so that the model proposes for what will be launched.
std::vector<KeyOverride> job_of_options(const api::TuneRequest& request) {
  std::vector<KeyOverride> keys;
  if (!request.backend.empty()) keys.push_back({"job.backend", request.backend, {"--backend"}});
  if (!request.collective.empty()) keys.push_back({"job.collectives", request.collective, {"--collective"}});
  if (!request.data.empty()) return keys;
  if (request.nodes) keys.push_back({"job.nodes", std::to_string(*request.nodes), {"--nodes"}});
  if (request.per_node) keys.push_back({"job.ranks_per_node", std::to_string(*request.per_node), {"--per-node"}});
  for (const auto& [name, value] : request.worker_options) {
    if (name == "-b" || name == "--minbytes") keys.push_back({"job.sizes.min", value, {name}});
    if (name == "-e" || name == "--maxbytes") keys.push_back({"job.sizes.max", value, {name}});
  }
  return keys;
}

/// Of a launch that `tune` leaves alone.
Variables variables_of_default(const api::TuneRequest& request, const Scenario& scenario) {
  Variables variables = request.measure ? library_settings(environment()) : Variables{};
  for (const EnvVariable& each : scenario.asked.job.env.variables) variables[each.name] = each.value;
  for (const std::string& assignment : request.env) record_assignment(assignment, variables);
  return variables;
}

bool was_tried(const TuningTarget& target, const Variables& setting, const Contests& contests) {
  const auto has_it = [&](const Contest& contest) {
    return contest.collective == target.collective && contest.ranks == target.ranks() &&
           contest.nodes == target.nodes && std::ranges::count(contest.others, setting, &Contestant::setting) > 0;
  };
  return std::ranges::any_of(contests.all, has_it) || !failure_of(setting, target.collective, contests.failed).empty();
}

/// In a workload, a target's saving counts by its share of all calls' time.
void weigh_by_time(std::span<Proposals> proposals) {
  Seconds total;
  for (const Proposals& each : proposals) total += each.time;
  for (Proposals& each : proposals) {
    for (Proposal& proposal : each.best) proposal.expected_saving *= each.time / total;
    std::erase_if(each.best, [](const Proposal& proposal) { return proposal.expected_saving < least_expected_saving; });
  }
}

void add_proposals(std::span<const Proposals> proposals, TuneOutcome& outcome) {
  const auto first = std::ssize(outcome.candidates);
  for (const Proposals& of_target : proposals) {
    const TuningTarget& target = of_target.target;
    for (const Proposal& each : of_target.best) {
      if (each.expected_saving < least_expected_saving || was_tried(target, each.setting, outcome.contests)) continue;
      outcome.candidates.push_back(
          {{outcome.scenario.job.backend, target.collective, target.nodes, target.ranks(), each.from, each.to,
            each.setting, choice_forced_by(each.setting, target.collective), each.gain, each.deviation},
           each.expected_saving});
    }
  }
  std::ranges::stable_sort(outcome.candidates.begin() + first, outcome.candidates.end(), std::greater{},
                           &TuningCandidate::expected_saving);
}

/// The plugin leaves such a pair to NCCL, and as variables it is unsafe.
void warn_about_unsafe_rules(const TuneOutcome& outcome, Warnings& warnings) {
  const GpuPreset& host = outcome.scenario.cluster().host;
  const bool has_nvlink = host.intra == GpuInterconnect::nvswitch || host.intra == GpuInterconnect::nvlink_mesh;
  if (has_nvlink || std::ranges::none_of(outcome.tuning.rules, [](const TuningRule& rule) {
        return rule.choice.protocol == Protocol::ll128;
      }))
    return;
  warnings.add({},
               "a rule uses LL128, which NCCL turns off on some paths without NVLink because it can corrupt data "
               "there. The plugin then leaves those calls alone; do not force it with NCCL_PROTO");
}

void judge_runs(const api::TuneRequest& request, const Variables& intended, Warnings& warnings, TuneOutcome& outcome) {
  for (Observation& run : outcome.runs) {
    if (run.nccl.empty() && run.backend == Backend::nccl && outcome.scenario.asked.job.nccl)
      run.nccl = outcome.scenario.nccl.version.text();
  }
  outcome.contests = contests_in(outcome.runs, intended, warnings);
  const std::vector<Contest>& contests = outcome.contests.all;
  const Backend backend = contests.empty() ? outcome.scenario.job.backend : contests.front().backend;
  if (std::ranges::count(contests, backend, &Contest::backend) < std::ssize(contests))
    throw InputError{{}, "the runs are of both NCCL and MPI; tune one at a time"};
  outcome.tuning = tuning_from(standings_of(contests));
  warn_about_unsafe_rules(outcome, warnings);
  for (const TuningRule& rule : outcome.tuning.unproven) outcome.candidates.push_back({rule});
  for (const char* list : {"NCCL_ALGO", "NCCL_PROTO"}) {
    if (intended.contains(list) && !outcome.tuning.rules.empty()) {
      warnings.add(
          {},
          fmt::format("the job sets {}, and a tuner cannot pick what that rules out; unset it to use the rules", list));
    }
  }
  // That is no reason to replace earlier rules.
  if (outcome.is_inconclusive()) {
    if (outcome.status == exit_done) outcome.status = exit_inconclusive;
    return;
  }
  if (request.output.empty()) return;
  outcome.format = rules_format_of(request.output, backend);
  replace_file(request.output,
               rules_text(outcome.tuning, outcome.format, outcome.scenario.cluster().hosts_per_domain(), warnings),
               {"-o"});
  outcome.file = request.output;
}

}  // namespace

TuneOutcome execute(const api::TuneRequest& request, Context& context) {
  check_mode(request);
  Warnings& warnings = context.warnings;
  const Setting root = load_settings(request, job_of_options(request));
  const std::optional<Calibration> calibration = load_calibration(request.calibration);
  TuneOutcome outcome{make_scenario(describe_scenario(root, warnings), calibration, warnings),
                      root.find("workload") != nullptr && request.collective.empty()};
  const Scenario& scenario = outcome.scenario;
  for (const Origin* forced : {scenario.asked.job.protocol ? &scenario.asked.job.protocol->origin : nullptr,
                               scenario.selection.mode != AlgorithmSelection::Mode::nccl && scenario.asked.job.algorithm
                                   ? &scenario.asked.job.algorithm->origin
                                   : nullptr}) {
    if (forced != nullptr) forced->refuse("takes the choice that tune is to make; remove it");
  }
  std::vector<Proposals> proposals;
  for (const TuningTarget& target :
       targets_of(scenario, outcome.has_workload ? std::optional{read_workload(root, warnings)} : std::nullopt))
    proposals.push_back(propose(target, scenario, calibration, warnings));
  if (proposals.empty() && request.data.empty())
    throw InputError{root.place, "its job makes no call of NCCL or MPI between two ranks, so there is nothing to tune"};
  if (outcome.has_workload) weigh_by_time(proposals);

  const Variables intended = variables_of_default(request, scenario);
  if (request.measure) run_race(request, proposals, intended, context, outcome);
  if (!request.data.empty())
    outcome.runs = load_data({request.data, request.collective, request.np, request.nodes}, context).runs;
  if (!outcome.runs.empty()) judge_runs(request, intended, warnings, outcome);
  add_proposals(proposals, outcome);
  return outcome;
}

}  // namespace ringside
