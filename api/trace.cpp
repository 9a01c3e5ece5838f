// The command `trace`.

#include <fmt/core.h>

#include <fstream>

#include "api/commands.hpp"
#include "config/scenario.hpp"
#include "core/file.hpp"
#include "model/calibration/use.hpp"
#include "trace/readers/trace_files.hpp"
#include "trace/workload_text.hpp"

namespace ringside {
namespace {

constexpr int most_traced_steps = 1'000'000'000;

TraceHardware hardware_in(const Setting& root, const std::optional<Calibration>& calibration, Warnings& warnings) {
  return {make_scenario(describe_scenario(root, warnings), calibration, warnings), calibration};
}

/// After the scenario's own text, so that `capacity` can take the file as it is.
void write_workload(const api::TraceRequest& request, const TraceAnalysis& analysis, bool with_scenario,
                    Warnings& warnings) {
  std::ostringstream text;
  if (with_scenario) text << open_file(request.scenario).rdbuf() << '\n';
  text << workload_text(analysis, warnings);
  replace_file(request.output, text.str(), {"-o"});
}

}  // namespace

TraceOutcome execute(const api::TraceRequest& request, Context& context) {
  if (request.traces.empty())
    throw InputError{{}, "name the traces, as in 'predict-cli trace traces/ --scenario cluster.toml'"};
  const bool asks_what_if = !request.set.empty() || !request.other_scenario.empty();
  if (request.scenario.empty() && (asks_what_if || !request.calibration.empty() || !request.gpus.empty()))
    throw InputError{{}, "--calibration, --set and --gpus need the hardware that the job ran on; give --scenario"};
  const bool replays = engine_of(request.engine) == EngineKind::flow;
  if (replays && request.scenario.empty())
    throw InputError{{"--engine flow"}, "needs the hardware that the job ran on; give --scenario"};
  const std::optional<int> steps = checked_count(request.steps, "--steps", most_traced_steps);
  const std::optional<Calibration> calibration = load_calibration(request.calibration);
  std::optional<TraceHardware> hardware;
  std::optional<TraceHardware> other_hardware;
  bool has_room_for_workload = false;
  if (!request.scenario.empty()) {
    const Setting root = load_settings({request.scenario, {}, request.gpus});
    has_room_for_workload = root.find("workload") == nullptr;
    hardware = hardware_in(root, calibration, context.warnings);
  }
  if (asks_what_if) {
    const std::string& file = request.other_scenario.empty() ? request.scenario : request.other_scenario;
    other_hardware = hardware_in(load_settings({file, request.set, request.gpus}), calibration, context.warnings);
  }

  TracedJob job = read_traces({request.traces, context.input(), context.progress(), thread_count(request.threads)},
                              context.warnings);
  protect_named_files(context.written, job.files);
  if (steps && job.steps > 0) context.warnings.add({"--steps"}, "is ignored, since the traces mark their steps");
  if (job.steps == 0) job.steps = steps.value_or(0);
  TraceOutcome outcome{analyse(std::move(job), std::move(hardware), std::move(other_hardware), context.warnings),
                       request.calls};
  if (replays) outcome.replayed = replay_step(outcome.analysis, context.progress(), context.warnings);
  if (request.output.empty()) return outcome;
  if (!request.scenario.empty() && !has_room_for_workload)
    context.warnings.add({"-o"}, "the scenario has a [workload] already, so the file has only the new one");
  write_workload(request, outcome.analysis, has_room_for_workload, context.warnings);
  outcome.workload_file = request.output;
  return outcome;
}

}  // namespace ringside
