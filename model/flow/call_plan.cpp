#include "model/flow/call_plan.hpp"

#include <algorithm>
#include <cmath>

namespace ringside {

CallPlan::CallPlan(const JobCall& planned, const Parameters& parameters)
    : call{planned},
      analytic{evaluate(*call.schedule, call.protocol, call.size, call.model->conditions(), parameters)},
      channels{std::max(1, analytic.channels)} {
  const FlowParameters& ids = catalog().flow;
  const CompiledSchedule& schedule = *call.schedule;
  const int stripes = stripes_of(schedule.algorithm, channels);
  for (const Stage& stage : schedule.stages) {
    StagePlan& plan = stages.emplace_back(
        StagePlan{stage_costs(schedule, stage, call.protocol, call.size, call.model->conditions(), parameters)});
    // A pass through a switch is one hop, but two transfers.
    const int depth = stage.chain.length() * (stage.in_switch ? 2 : 1);
    plan.chained = depth > 1;
    if (schedule.algorithm == Algorithm::ring && !is_rooted(schedule.collective)) {
      plan.pieces = static_cast<int>(plan.costs.pieces);
    } else if (plan.chained) {
      const double most = std::min(call.size * stage.message_share / stripes / parameters[ids.smallest_piece],
                                   depth / parameters[ids.fill_error]);
      plan.pieces = static_cast<int>(std::max(1.0, std::round(std::min(plan.costs.pieces, most))));
    }
    connections += stage.connections * stripes;
    transfers += stage.messages * stripes * plan.pieces;
    const Seconds time = plan.costs.timing.total();
    resolution = std::min({resolution, time / depth * parameters[ids.resolution],
                           time / (plan.pieces + depth - 1) * parameters[ids.piece_resolution]});
  }
}

}  // namespace ringside
