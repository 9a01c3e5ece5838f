#include "capacity/step_time.hpp"

#include <algorithm>

#include "capacity/plan_settings.hpp"

namespace ringside {
namespace {

/// About the 52 bits of a double.
constexpr int bisection_steps = 50;

}  // namespace

std::string_view StepTime::bottleneck() const {
  std::pair<Seconds, std::string_view> largest{total() * least_bottleneck_share, "compute"};
  for (const Parallelism kind : parallelism_names.values())
    largest = std::max(largest, {exposed[kind], parallelism_names[kind]});
  return std::max({largest, {bubble, "bubble"}, {stragglers, "stragglers"}}).second;
}

StepTime time_step(const StepPlan& plan, const StepFactors& factors) {
  const Seconds compute = plan.compute * factors.compute;
  const Seconds slowest = compute * (1 + plan.imbalance);
  const double interference = std::min(1.0, plan.interference * factors.interference);
  StepTime step{.compute = compute + plan.update, .stragglers = compute * plan.straggling * factors.straggling};
  Seconds in_pipeline = slowest;
  EnumArray<OverlapPhase, Seconds, 3> on_network;
  EnumArray<OverlapPhase, Seconds, 3> in_node;
  for (const StepCall& call : plan.calls) {
    if (call.stage != CallStage::step) continue;
    auto& taken = call.each.crosses_network ? on_network : in_node;
    const bool throughout = call.phase == OverlapPhase::whole_step;
    const Seconds free =
        (slowest - taken[OverlapPhase::whole_step]) * call.window - (throughout ? Seconds{} : taken[call.phase]);
    const Seconds time = call.each.*factors.estimate * call.count * factors.communication;
    const Seconds hidden = std::clamp(free, Seconds{}, time * call.hideable);
    taken[call.phase] += hidden;
    const Seconds exposed = time - hidden * (1 - interference);
    step.exposed[call.kind] += exposed;
    if (throughout) in_pipeline += exposed;
  }
  step.bubble = in_pipeline * plan.bubble + (slowest - compute);
  return step;
}

double compute_factor_for(const StepPlan& plan, Seconds step_time, StepFactors factors) {
  double low = 0;
  double high = step_time / plan.compute;
  for (int iteration = 0; iteration < bisection_steps; ++iteration) {
    factors.compute = (low + high) / 2;
    (time_step(plan, factors).total() < step_time ? low : high) = factors.compute;
  }
  return high;
}

}  // namespace ringside
