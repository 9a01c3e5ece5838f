// The public function of each command: it guards the files, executes the request, and keeps the outcome for reports.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/file.hpp"
#include "library/bridge.hpp"
#include "library/output.hpp"

namespace ringside {
namespace {

template <class Request>
NamedFiles files_of(const Request& request) {
  NamedFiles files;
  if constexpr (requires { request.scenario; }) files.scenario = request.scenario;
  if constexpr (requires { request.other_scenarios; }) files.descriptions = request.other_scenarios;
  if constexpr (requires { request.gpus; }) files.gpus = request.gpus;
  if constexpr (requires { request.calibration; }) files.calibration = request.calibration;
  if constexpr (requires { request.previous; }) files.previous = request.previous;
  if constexpr (requires { request.switches; }) files.switches = request.switches;
  if constexpr (requires { request.data; }) files.measurements = request.data;
  if constexpr (requires { request.files; }) files.descriptions = request.files;
  if constexpr (requires { request.pod_template; }) files.descriptions = {request.pod_template};
  if constexpr (requires { request.traces; }) {
    files.descriptions = {request.other_scenario};
    files.hides_folders = true;
  }
  if constexpr (requires { request.output; }) files.written.push_back({"-o", request.output});
  files.written.push_back({"--report", request.report});
  if constexpr (requires { request.trace; }) files.written.push_back({"--trace", request.trace});
  if constexpr (requires { request.runs; }) files.written.push_back({"--runs", request.runs});
  if constexpr (requires { request.sbatch; }) files.written.push_back({"--sbatch", request.sbatch});
  std::erase(files.descriptions, "");
  std::erase_if(files.written, [](const WrittenFile& each) { return each.file.empty(); });
  return files;
}

/// Runs `work`, which completes the state, and writes the report. What can be refused at once is refused before.
api::Result run_guarded(const std::shared_ptr<api::Result::State>& state, const std::string& report,
                        const api::Caller& caller, const std::function<void(Context&)>& work) {
  Context context{caller, state->files.written};
  const auto* const outer_flag = std::exchange(stop_flag, caller.stop);
  const auto finish = [&] {
    stop_flag = outer_flag;
    state->warnings = context.warnings.messages();
    if (caller.warn) std::ranges::for_each(state->warnings, caller.warn);
  };
  return publicly([&] {
    Format format = Format::text;
    try {
      if (!report.empty()) format = require_format(format_of_file(report, {"--report"}), state->special);
      work(context);
    } catch (...) {
      finish();
      throw;
    }
    finish();
    state->command_line = caller.command_line;
    state->scenario_text = scenario_to_show(state->files.scenario);
    if (!report.empty()) replace_file(report, render_result(*state, format), {"--report"});
    return api::Result{state};
  });
}

std::vector<std::string> inputs_of(const NamedFiles& files, bool with_measurements) {
  std::vector<std::string> inputs{files.scenario, files.gpus, files.calibration, files.switches};
  inputs.insert(inputs.end(), files.descriptions.begin(), files.descriptions.end());
  if (with_measurements) inputs.insert(inputs.end(), files.measurements.begin(), files.measurements.end());
  return inputs;
}

template <class Outcome>
int status_of(const Outcome& /*outcome*/) {
  return exit_done;
}
int status_of(const MeasureOutcome& outcome) { return outcome.status; }
int status_of(const TuneOutcome& outcome) { return outcome.status; }
int status_of(const CheckOutcome& outcome) { return exit_status_of[verdict_of(outcome.checked.findings)]; }
int status_of(const CompareOutcome& outcome) { return exit_status_of[verdict_of(outcome.findings())]; }
int status_of(const LocateOutcome& outcome) { return exit_status_of[verdict_of(outcome.location.findings)]; }
int status_of(const AcceptOutcome& outcome) { return exit_status_of[verdict_of(outcome.acceptance.findings)]; }
int status_of(const TraceOutcome& outcome) { return exit_status_of[verdict_of(outcome.analysis.findings)]; }

/// The part that all results have, and the outcome from which the rest is taken.
template <class Request>
auto run_command(const char* name, const Request& request, const api::Caller& caller) {
  using Outcome = decltype(execute(request, std::declval<Context&>()));
  const auto state = std::make_shared<api::Result::State>();
  state->command = name;
  state->special = special_formats_of<Request>();
  state->files = files_of(request);
  std::shared_ptr<const Outcome> outcome;
  const api::Result result = run_guarded(state, request.report, caller, [&](Context& context) {
    protect_named_files(context.written, inputs_of(state->files, !std::is_same_v<Request, api::ReadRequest>));
    outcome = std::make_shared<const Outcome>(execute(request, context));
    state->exit_status = status_of(*outcome);
    state->report = [outcome](Format format) { return report_of(*outcome, format); };
  });
  return std::pair{result, outcome};
}

api::TunedSetting public_setting(const TuningRule& rule) {
  const ForcedChoice& choice = rule.choice;
  return {std::string{collective_names[rule.collective]},
          rule.nodes,
          rule.ranks,
          whole_bytes(rule.from),
          whole_bytes(rule.to),
          std::string{choice.algorithm ? algorithm_names[*choice.algorithm] : ""},
          std::string{choice.protocol ? protocol_names[*choice.protocol] : ""},
          -100 * std::expm1(-rule.gain),
          {rule.setting.begin(), rule.setting.end()}};
}

api::JudgeResult judged(const api::Result& result, std::span<const Finding> findings) {
  api::Judgement judgement = public_judgement(findings);
  return {result, judgement.verdict, std::move(judgement.findings)};
}

}  // namespace

api::PredictResult api::run(const PredictRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("predict", request, caller);
  PredictResult result{common};
  for (const CollectiveSweep& sweep : outcome->sweeps) {
    for (const auto& prediction : sweep.predictions)
      result.predictions.push_back(public_prediction(outcome->model->scenario(), sweep.collective, prediction));
  }
  return result;
}

api::InitResult api::run(const InitRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("init", request, caller);
  return {common, outcome->made.text, outcome->made.assumptions};
}

api::TopologyResult api::run(const TopologyRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("topology", request, caller);
  const Topology& topology = outcome->cluster->topology();
  return {common, topology.hosts(), topology.count_of(DeviceKind::gpu), topology.count_of(DeviceKind::nic),
          static_cast<int>(topology.wiring().switches.size())};
}

api::RunsResult api::run(const MeasureRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("measure", request, caller);
  return {common, public_runs(outcome->runs)};
}

api::RunsResult api::run(const ReadRequest& request, const Caller& caller) {
  const auto [common, data] = run_command("read", request, caller);
  return {common, public_runs(data->runs)};
}

api::CalibrateResult api::run(const CalibrateRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("calibrate", request, caller);
  const Provenance& made = outcome->fit.calibration.provenance;
  return {common, made.runs, made.points, 100 * std::expm1(made.cross_validated_error)};
}

api::JudgeResult api::run(const CheckRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("check", with_operands_sorted(request), caller);
  return judged(common, outcome->checked.findings);
}

api::JudgeResult api::run(const CompareRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("compare", request, caller);
  return judged(common, outcome->findings());
}

api::LocateResult api::run(const LocateRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("locate", request, caller);
  LocateResult result{judged(common, outcome->location.findings)};
  for (const LocatedSuspect& suspect : outcome->location.suspects)
    result.suspects.push_back({std::string{part_names[suspect.part.kind]}, suspect.part.hosts});
  return result;
}

api::AcceptResult api::run(const AcceptRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("accept", request, caller);
  const Acceptance& acceptance = outcome->acceptance;
  AcceptResult result{judged(common, acceptance.findings),
                      {},
                      public_verdict(acceptance.fabric),
                      acceptance.host_list(ringside::Verdict::fail)};
  for (const AcceptedHost& host : acceptance.hosts)
    result.hosts.push_back({host.name, public_verdict(host.verdict), host.reason});
  return result;
}

api::TraceResult api::run(const TraceRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("trace", request, caller);
  const TraceAnalysis& analysis = outcome->analysis;
  TraceResult result{judged(common, analysis.findings)};
  for (const LateRank& late : analysis.lateness.stragglers)
    result.stragglers.push_back(analysis.job.ranks[late.index].rank);
  return result;
}

api::TuneResult api::run(const TuneRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("tune", request, caller);
  TuneResult result{common};
  std::ranges::transform(outcome->tuning.rules, std::back_inserter(result.rules), public_setting);
  std::ranges::transform(outcome->candidates, std::back_inserter(result.candidates), public_setting,
                         &TuningCandidate::rule);
  return result;
}

api::CapacityResult api::run(const CapacityRequest& request, const Caller& caller) {
  const auto [common, outcome] = run_command("capacity", request, caller);
  CapacityResult result{common};
  const std::optional<CapacityPlan>& plan = outcome->plan;
  if (!plan) return result;
  result.advised = plan->advice.best;
  for (const ringside::Design& design : plan->study.designs) {
    Design& shown = result.designs.emplace_back();
    for (const std::size_t choice : design.choices)
      shown.values.push_back(outcome->variations[shown.values.size()].values[choice]);
    const auto& forecast = design.forecast;
    if (!forecast) continue;
    if (forecast->has_step_time()) shown.step_time = Duration{forecast->step.total().value()};
    shown.gpus = forecast->plan.gpus;
    shown.fits_memory = forecast->fits_memory();
  }
  return result;
}

api::Result api::run(const PresetsRequest& request, const Caller& caller) {
  return run_command("presets", request, caller).first;
}

api::Result api::run(const ParametersRequest& request, const Caller& caller) {
  return run_command("parameters", request, caller).first;
}

}  // namespace ringside
