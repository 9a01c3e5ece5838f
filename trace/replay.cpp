#include "trace/replay.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "model/flow/step.hpp"

namespace ringside {
namespace {

/// Time stamps are rounded to a microsecond at worst, so kernels that overlap by less than this ran one after another.
constexpr Seconds stamp_rounding{2e-6};
/// A judgement: the compute waits for a call that it hides less of, even if it resumes just before that call's end.
constexpr double least_hidden_share = 0.5;

/// To the nanosecond, so that places which differ only by the rounding of sums are equal.
Seconds on_grid(Seconds place) { return Seconds{std::round(std::max(0.0, place.value()) * 1e9) / 1e9}; }

/// The calls' starts and ends as places in the step: by a clock that stands still while they run without compute.
std::vector<FlowStep::Run> place_in_step(std::span<const TracedCall* const> calls, Seconds end_of_step) {
  std::vector<FlowStep::Run> runs;
  // Of the calls so far, the one that ends last, and the place of that end.
  const TracedCall* latest = calls.front();
  Seconds reached = latest->compute_by_end - latest->compute_by_start;
  for (const TracedCall* call : calls) {
    if (call->start > latest->end()) {
      reached += call->start - latest->end() + call->compute_by_end - call->compute_by_start;
      latest = call;
    } else if (call->end() > latest->end()) {
      reached += call->compute_by_end - std::exchange(latest, call)->compute_by_end;
    }
    const auto place_at = [&](Seconds compute) { return on_grid(reached - (latest->compute_by_end - compute)); };
    runs.push_back(
        {.communicator = call->group,
         .issued = {place_at(call->compute_by_start), call->start + std::min(stamp_rounding, call->duration / 2)},
         .needed = {place_at(call->compute_by_end), call->end()}});
  }
  // The trace does not show what waits for a call that compute hid to its end.
  const FlowStep::Place end{on_grid(reached + std::max(Seconds{}, end_of_step - latest->end())), latest->end()};
  for (std::size_t index = 0; index < calls.size(); ++index) {
    const TracedCall& call = *calls[index];
    if (call.after_compute <= Seconds{} &&
        call.compute_by_end - call.compute_by_start >= call.duration * least_hidden_share)
      runs[index].needed = end;
  }
  return runs;
}

class StepReplay {
 public:
  explicit StepReplay(const TraceAnalysis& analysis) : analysis_{analysis} {
    const std::vector<StepAccount>& accounts = analysis.accounts.ranks;
    const auto moving = [](const StepAccount& each) { return each.transfer.total + each.unsplit.total; };
    const TracedRank& rank = analysis.job.ranks[std::ranges::max_element(accounts, {}, moving) - accounts.begin()];
    result.rank = rank.rank;
    for (const TracedCall& call : rank.calls) {
      if (call.step == no_index || !analysis.priced.expected[kind_of(call)]) continue;
      if (call.step != result.step) calls_.clear();
      result.step = call.step;
      calls_.push_back(&call);
    }
    result.calls = static_cast<int>(calls_.size());
    for (const TracedCall* call : calls_) {
      const MatchedCall& whole = analysis.matching.calls[call->match];
      result.measured += exposed_part(*call, whole.transfer);
      result.includes_late_ranks = result.includes_late_ranks || !whole.is_complete;
    }
    end_ = rank.end_of_steps;
  }

  [[nodiscard]] ReplayedStep::Waiting simulate_on(const TraceHardware& hardware, bool on_own_hosts,
                                                  std::ostream& progress, Warnings& warnings) const {
    std::map<int, int> number_of_kind;
    std::vector<CallKind> kinds;
    for (const TracedCall* call : calls_) {
      if (number_of_kind.try_emplace(kind_of(*call), static_cast<int>(kinds.size())).second)
        kinds.push_back(analysis_.accounts.kinds[kind_of(*call)]);
    }
    const auto models = models_of_kinds(analysis_.job, kinds, hardware, on_own_hosts);
    FlowStep step;
    Warnings told_before;
    for (std::size_t index = 0; index < kinds.size(); ++index) {
      Predictor& predictor = models[index]->predictor(kinds[index].collective.value_or(Collective{}), told_before);
      std::ignore = step.add_call(*models[index], predictor, kinds[index].size);
    }
    std::vector<FlowStep::Run> runs = place_in_step(calls_, end_);
    for (std::size_t index = 0; index < runs.size(); ++index) {
      runs[index].call = number_of_kind.at(kind_of(*calls_[index]));
      step.add_run(runs[index]);
    }
    const FlowStep::Waits waits = step.simulate(progress, warnings);
    return {std::accumulate(waits.together.begin(), waits.together.end(), Seconds{}),
            std::accumulate(waits.apart.begin(), waits.apart.end(), Seconds{})};
  }

  ReplayedStep result;

 private:
  [[nodiscard]] int kind_of(const TracedCall& call) const { return analysis_.accounts.kind_of_call[call.match]; }

  const TraceAnalysis& analysis_;
  std::vector<const TracedCall*> calls_;  ///< in the order of their starts
  Seconds end_;                           ///< of the step
};

}  // namespace

std::optional<ReplayedStep> replay_step(const TraceAnalysis& analysis, std::ostream& progress, Warnings& warnings) {
  const auto give_up = [&](const char* reason) {
    warnings.add({"--engine flow"}, std::string{"no step is simulated: "} + reason);
    return std::nullopt;
  };
  if (!analysis.job.has_times() || !std::ranges::all_of(analysis.job.ranks, &TracedRank::has_clock))
    return give_up("these traces do not say when each call ran; record the job with the PyTorch profiler");
  StepReplay replay{analysis};
  if (!analysis.hardware || replay.result.calls == 0) return give_up("no call has a known size and group");
  replay.result.simulated = replay.simulate_on(*analysis.hardware, true, progress, warnings);
  if (analysis.repricing) {
    replay.result.on_other_hardware =
        replay.simulate_on(analysis.repricing->hardware, analysis.repricing->has_same_hosts, progress, warnings);
  }
  return replay.result;
}

}  // namespace ringside
