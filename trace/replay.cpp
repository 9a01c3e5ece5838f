#include "trace/replay.hpp"

#include <algorithm>
#include <numeric>

#include "model/flow/step.hpp"

namespace ringside {
namespace {

/// Turns the rank's times into places in its step, by a clock that stands still while a replayed call is exposed.
class ComputeClock {
 public:
  explicit ComputeClock(std::vector<const TracedCall*> calls)
      : by_end_{std::move(calls)}, origin_{by_end_.front()->start} {
    std::ranges::sort(by_end_, {}, &TracedCall::end);
    for (const TracedCall* call : by_end_) stopped_.push_back(stopped_.back() + call->exposed);
  }

  /// A call is taken to be exposed at its end.
  [[nodiscard]] Seconds place_at(Seconds time) const {
    const auto next = std::ranges::upper_bound(by_end_, time, {}, &TracedCall::end);
    const Seconds counted_until = next == by_end_.end() ? time : std::min(time, (*next)->end() - (*next)->exposed);
    return std::max(Seconds{}, counted_until - origin_ - stopped_[next - by_end_.begin()]);
  }

 private:
  std::vector<const TracedCall*> by_end_;
  Seconds origin_;
  std::vector<Seconds> stopped_{Seconds{}};  ///< before each call
};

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
    for (const TracedCall& call : rank.calls) end_ = call.step == result.step ? std::max(end_, call.end()) : end_;
  }

  [[nodiscard]] ReplayedStep::Waiting simulate_on(const TraceHardware& hardware, bool on_own_hosts,
                                                  std::ostream& progress) const {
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
    const ComputeClock clock{calls_};
    for (const TracedCall* call : calls_) {
      // The trace does not show what waits for a call that compute hid to its end.
      const Seconds issued = clock.place_at(call->start);
      const Seconds needed = clock.place_at(call->after_compute > Seconds{} ? call->end() : end_);
      step.add_run({number_of_kind.at(kind_of(*call)), call->group, issued, std::max(issued, needed)});
    }
    const FlowStep::Waits waits = step.simulate(progress);
    return {std::accumulate(waits.together.begin(), waits.together.end(), Seconds{}),
            std::accumulate(waits.apart.begin(), waits.apart.end(), Seconds{})};
  }

  ReplayedStep result;

 private:
  [[nodiscard]] int kind_of(const TracedCall& call) const { return analysis_.accounts.kind_of_call[call.match]; }

  const TraceAnalysis& analysis_;
  std::vector<const TracedCall*> calls_;  ///< in the order of their starts
  Seconds end_;                           ///< of the step's last call
};

}  // namespace

std::optional<ReplayedStep> replay_step(const TraceAnalysis& analysis, std::ostream& progress, Warnings& warnings) {
  const auto give_up = [&](const char* reason) {
    warnings.add({"--engine flow"}, std::string{reason} + ", so no step is simulated");
    return std::nullopt;
  };
  if (!analysis.job.has_times() || !std::ranges::all_of(analysis.job.ranks, &TracedRank::has_clock))
    return give_up("these traces do not say when each call ran, as those of the PyTorch profiler do");
  StepReplay replay{analysis};
  if (!analysis.hardware || replay.result.calls == 0) return give_up("no call has a known size and group");
  replay.result.simulated = replay.simulate_on(*analysis.hardware, true, progress);
  if (analysis.repricing)
    replay.result.on_other_hardware =
        replay.simulate_on(analysis.repricing->hardware, analysis.repricing->has_same_hosts, progress);
  return replay.result;
}

}  // namespace ringside
