#include "capacity/simulated_step.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "capacity/call_times.hpp"
#include "model/flow/step.hpp"

namespace ringside {
namespace {

/// A plan counts its calls and does not order them, so they are spread evenly over the compute that can hide them. The
/// calls of one communicator take turns: in each, the compute first waits for the share that cannot be hidden, and then
/// goes on beside the rest, which it needs by the next turn.
class StepLayout {
 public:
  StepLayout(StepPlan plan, Seconds compute) : plan_{std::move(plan)}, compute_{compute} {}

  void add_all(CallTimes& times, double most_turns) {
    std::map<std::tuple<Parallelism, RankGroup, OverlapPhase>, std::vector<std::size_t>> cycles;
    for (std::size_t index = 0; index < plan_.calls.size(); ++index) {
      const StepCall& call = plan_.calls[index];
      if (call.stage == CallStage::step && call.count > 0 && call.size > Bytes{})
        cycles[{call.kind, call.group, call.phase}].push_back(index);
    }
    // Each cycle has another number of turns, so that it meets the others at every point of theirs.
    for (const auto& [key, calls] : cycles) {
      add_cycle(calls, static_cast<int>(std::ceil(std::min(plan_.calls[calls.front()].count, most_turns++))), times);
    }
  }

  [[nodiscard]] SimulatedStep simulate(StepFactors factors, std::ostream& progress, Warnings& warnings) && {
    factors.interference = 0;
    const FlowStep::Waits waits = step_.simulate(progress, warnings);
    SimulatedStep result{.by_rule = time_step(plan_, factors).exposed};
    for (StepCall& call : plan_.calls) call.each.time = {};
    for (std::size_t run = 0; run < owners_.size(); ++run) {
      StepCall& call = plan_.calls[owners_[run].planned];
      call.each.time += waits.alone[owners_[run].simulated] / call.count;
      result.simulated[call.kind] += waits.together[run];
    }
    result.by_rule_on_flow_times = time_step(plan_, factors).exposed;
    return result;
  }

 private:
  /// The share of a planned call that is hidden, or the share that is not.
  struct Part {
    std::size_t planned = 0;
    int simulated = 0;
    bool is_hidden = false;
  };

  [[nodiscard]] std::vector<Part> parts_of(std::span<const std::size_t> calls, int turns, CallTimes& times) {
    Warnings told_before;
    std::vector<Part> parts;
    for (const bool is_hidden : {false, true}) {
      for (const std::size_t index : calls) {
        const StepCall& call = plan_.calls[index];
        const double scale = call.count / turns * (is_hidden ? call.hideable : 1 - call.hideable);
        if (scale <= 0) continue;
        const JobModel& model = times.model_of(call, false, told_before);
        parts.push_back({index,
                         step_.add_call(model, model.predictor(call.collective, told_before),
                                        Bytes{std::ceil(call.size.value())}, scale),
                         is_hidden});
      }
    }
    return parts;
  }

  void add_cycle(std::span<const std::size_t> calls, int turns, CallTimes& times) {
    const std::vector<Part> parts = parts_of(calls, turns, times);
    const StepCall& first = plan_.calls[calls.front()];
    const int communicator =
        communicators_.try_emplace({first.kind, first.group}, static_cast<int>(communicators_.size())).first->second;
    const bool throughout = first.phase == OverlapPhase::whole_step;
    const Seconds span = throughout ? compute_ : compute_ * first.window;
    const Seconds start = first.phase == OverlapPhase::last_backward ? compute_ - span : Seconds{};
    const auto place_of = [&](double turn) { return FlowStep::Place{start + span * (turn / turns)}; };
    for (int turn = 0; turn < turns; ++turn) {
      for (const Part& part : parts) {
        const double window = throughout ? plan_.calls[part.planned].window : 1;
        step_.add_run({part.simulated, communicator, place_of(turn), place_of(turn + (part.is_hidden ? window : 0))});
        owners_.push_back(part);
      }
    }
  }

  StepPlan plan_;
  Seconds compute_;
  FlowStep step_;
  std::vector<Part> owners_;  ///< by run
  std::map<std::pair<Parallelism, RankGroup>, int> communicators_;
};

}  // namespace

SimulatedStep simulate_step(const Study& study, const Choices& design, const Forecast& forecast, std::ostream& progress,
                            Warnings& warnings) {
  Warnings told_before;
  const Scenario scenario = scenario_of(study, design, told_before).scenario;
  CallTimes times{scenario, study.request.calibration, true};
  const StepPlan& plan = forecast.plan;
  const Seconds compute = forecast.step.compute - plan.update;
  StepLayout layout{plan, compute * (1 + plan.imbalance)};
  layout.add_all(times, scenario.parameters[catalog().flow.runs_in_step]);
  return std::move(layout).simulate({.compute = compute / plan.compute}, progress, warnings);
}

}  // namespace ringside
