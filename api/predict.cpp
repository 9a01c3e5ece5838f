// The command `predict`.

#include <fmt/core.h>

#include <algorithm>

#include "api/commands.hpp"
#include "api/job_options.hpp"
#include "config/scenario.hpp"
#include "core/file.hpp"
#include "model/calibration/use.hpp"
#include "render/chrome_trace.hpp"

namespace ringside {
namespace {

/// A few minutes' work at most, and 2 GB.
constexpr double usual_event_budget = 1e8;
constexpr double largest_event_budget = 1e12;

std::vector<KeyOverride> job_overrides(const api::PredictRequest& request) {
  std::vector<KeyOverride> overrides;
  for (const JobOption& option : job_options) {
    if (const std::string& value = request.*option.value; !value.empty())
      overrides.push_back({option.key, value, {fmt::format("{} {}", split(option.names, ",").front(), value)}});
  }
  return overrides;
}

SweepOptions sweep_options(const api::PredictRequest& request) {
  const SweepOptions options{engine_of(request.engine),
                             checked_number(request.max_events.value_or(usual_event_budget),
                                            {{"--max-events"}, "the budget"}, 1, largest_event_budget),
                             !request.trace.empty(), thread_count(request.threads)};
  const bool flow = options.engine == EngineKind::flow;
  if (!flow && (options.traces || request.max_events))
    throw InputError{{options.traces ? "--trace" : "--max-events"}, "is for the flow engine; add --engine flow"};
  if (flow && request.all_algorithms)
    throw InputError{{"--all-algorithms"}, "is for the analytic engine; with flow, name one with --algorithm"};
  return options;
}

std::vector<Bytes> sizes_to_show(const Job& job, Collective collective, const std::optional<std::string>& explain) {
  if (!explain) return job.sizes(collective);
  if (explain->empty()) return {std::ranges::max(job.sizes(collective))};
  if (moves_tokens(collective))
    throw InputError{{"--explain"}, "takes no size for dispatch and combine; set job.experts.tokens"};
  return {rounded_size(collective, parse_size(*explain, {"--explain"}), element_size(job.datatype), job.ranks())};
}

Timeline::Track track_of(const Scenario& scenario, const StreamLabel& label) {
  const RankPlacement& placement = (label.call == 0 ? scenario : scenario.others[label.call - 1]).placement;
  const auto name_of = [&](Endpoint end) -> std::string {
    if (end.is_rank()) return fmt::format("rank {}", placement.rank_in_job(label.group, end.index));
    return end.kind == Endpoint::Kind::nvswitch ? "NVSwitch" : "network switch";
  };
  const int host = placement.groups[label.group].host_of((label.from.is_rank() ? label.from : label.to).index);
  const std::string owner = label.call == 0 ? "" : fmt::format(" (other_job.{})", label.call - 1);
  return {scenario.cluster().names.name(host) + owner,
          fmt::format("{} to {}, channel {}", name_of(label.from), name_of(label.to), label.stripe)};
}

/// The transfers of a traced run, by sending host and connection.
void write_trace(const JobModel& model, const CollectiveSweep& sweep, std::size_t point, const std::string& file) {
  const FlowResult& flow = sweep.flows[point];
  Timeline timeline{fmt::format("Ringside simulation (not a measurement): {} of {}", collective_names[sweep.collective],
                                format_size(sweep.sizes[point]))};
  for (const auto& [stream, start, end, size] : flow.trace) {
    if (!timeline.tracks.contains(stream)) timeline.tracks[stream] = track_of(model.scenario(), flow.labels[stream]);
    timeline.spans.push_back({stream, start, end, size});
  }
  replace_file(file, render_chrome_trace(timeline), {"--trace"});
}

}  // namespace

PredictOutcome execute(const api::PredictRequest& request, Context& context) {
  if (request.scenario.empty()) throw InputError{{}, "name a scenario, such as scenarios/8gpu_2node.toml"};
  const SweepOptions options = sweep_options(request);
  Warnings& warnings = context.warnings;
  const Setting root = load_settings(request, job_overrides(request));
  const std::optional<Calibration> calibration = load_calibration(request.calibration);
  PredictOutcome outcome{
      std::make_unique<JobModel>(make_scenario(describe_scenario(root, warnings), calibration, warnings)),
      options.engine, request.explain.has_value()};
  const JobModel& model = *outcome.model;
  const Job& job = model.scenario().job;
  for (const Collective collective : job.collectives) {
    outcome.sweeps.push_back(
        {collective, model.predictor(collective, warnings), sizes_to_show(job, collective, request.explain)});
  }
  run_sweeps(model, outcome.sweeps, options, context.progress());
  for (const CollectiveSweep& sweep : outcome.sweeps) {
    const bool nccl_chooses = job.backend == Backend::nccl && job.library == KernelLibrary::nccl &&
                              model.scenario().selection.mode == AlgorithmSelection::Mode::nccl;
    outcome.poor_choices.push_back(
        nccl_chooses ? find_poor_choice(sweep.predictor, sweep.sizes, sweep.predictor.parameters()) : std::nullopt);
    if (request.all_algorithms)
      outcome.alternatives.push_back(compare_candidates(sweep.predictor, sweep.sizes, sweep.predictor.parameters()));
    for (std::size_t point = 0; point < sweep.flows.size(); ++point) {
      if (!sweep.flows[point].trace.empty()) write_trace(model, sweep, point, request.trace);
    }
  }
  return outcome;
}

}  // namespace ringside
