#include "model/flow/call_plan.hpp"

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

/// A judgement: routing and storing a connection takes about as long as simulating this many transfers.
constexpr double events_per_connection = 4;
/// Judgements that affect only speed. A pass follows a ring one hop further, so the least must get round a host. Beyond
/// that, a search that fails should add little to the simulation.
constexpr double least_folding_passes = 16;
constexpr double transfers_per_folding_pass = 16;

}  // namespace

CallPlan::CallPlan(const JobCall& planned, const Parameters& parameters, double scale)
    : call{planned},
      size{call.size * scale},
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
    StageCosts& costs = plan.costs;
    for (Seconds* each : {&costs.startup, &costs.pace, &costs.network_pace}) *each = *each * scale;
    for (Seconds& hop : costs.hop.items) hop = hop * scale;
    const Seconds time = costs.timing.total() * scale;
    resolution = std::min({resolution, time / depth * parameters[ids.resolution],
                           time / (plan.pieces + depth - 1) * parameters[ids.piece_resolution]});
  }
}

double CallPlan::events(double runs) const { return transfers * runs + events_per_connection * connections; }

int folding_passes(std::span<const CallPlan> calls, double transfers) {
  double connections = 1;
  for (const CallPlan& call : calls) connections += call.connections;
  return static_cast<int>(std::max(least_folding_passes, transfers / connections / transfers_per_folding_pass));
}

}  // namespace ringside
