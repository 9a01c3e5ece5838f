#include "trace/alignment.hpp"

#include <algorithm>
#include <cmath>

#include "core/interruption.hpp"
#include "core/statistics.hpp"
#include "trace/thresholds.hpp"

namespace ringside {
namespace {

/// The search ends after the work of so many whole comparisons, so that its time is linear in the calls.
constexpr std::ptrdiff_t most_passes = 64;

bool must_overlap(const TracedCall& first, const TracedCall& second) {
  if (first.role != SendRole::none) return first.size > most_buffered_send;
  return first.is_barrier && second.is_barrier && first.size == second.size;
}

struct ShiftTrial {
  std::ptrdiff_t compared = 0;
  bool agrees = true;
  bool fits_clocks = true;
  bool has_evidence = false;
  Seconds jitter;  ///< the typical change, from call to call, in how far apart the two end
};

/// The two kernels of a barrier overlap in time, which bounds the offset between the clocks. All bounds must meet.
ShiftTrial try_shift(CallSeries calls, CallSeries reference, std::ptrdiff_t shift, bool has_clocks) {
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, -shift);
  const std::ptrdiff_t end = std::min(std::ssize(calls), std::ssize(reference) - shift);
  std::ptrdiff_t jumps_left = (end - first) / calls_per_clock_jump;
  ShiftTrial trial;
  Seconds least{-HUGE_VAL};
  Seconds most{HUGE_VAL};
  std::optional<std::pair<Seconds, Seconds>> last_ends;
  std::vector<double> changes;
  for (std::ptrdiff_t index = first; index < end && trial.agrees && trial.fits_clocks; ++index, ++trial.compared) {
    const TracedCall& own = *calls[index];
    const TracedCall& other = *reference[index + shift];
    trial.agrees = agree(own, other);
    trial.has_evidence = trial.has_evidence || own.collective || must_overlap(own, other);
    if (!has_clocks || !must_overlap(own, other)) continue;
    const Seconds drift =
        last_ends ? Seconds{std::abs((own.end() - last_ends->first).value())} * most_clock_drift : Seconds{};
    const Seconds own_least = other.start - own.end() - clock_error;
    const Seconds own_most = other.end() - own.start + clock_error;
    least = std::max(least - drift, own_least);
    most = std::min(most + drift, own_most);
    if (least > most) {
      trial.fits_clocks = jumps_left-- > 0;
      least = own_least;
      most = own_most;
    }
    if (last_ends)
      changes.push_back(std::abs(((other.end() - last_ends->second) - (own.end() - last_ends->first)).value()));
    last_ends.emplace(own.end(), other.end());
  }
  // Calls in a queue follow each other evenly at any shift, so it is the pauses between them that tell.
  if (!changes.empty()) trial.jitter = Seconds{mean(changes)};
  return trial;
}

/// The shift at which a step that both have begins with the same call.
std::ptrdiff_t shift_by_steps(CallSeries calls, CallSeries reference) {
  const auto first_of = [](CallSeries series, int step) {
    return std::ranges::find_if(series, [&](const TracedCall* call) { return call->step >= step; }) - series.begin();
  };
  const auto first_step = [&](CallSeries series) {
    const std::ptrdiff_t index = first_of(series, 0);
    return index < std::ssize(series) ? series[index]->step : 0;
  };
  // The first step of either may lack its beginning.
  const int common = std::max(first_step(calls), first_step(reference));
  for (const int step : {common + 1, common}) {
    const std::ptrdiff_t own = first_of(calls, step);
    const std::ptrdiff_t other = first_of(reference, step);
    if (own < std::ssize(calls) && other < std::ssize(reference)) return other - own;
  }
  return 0;
}

}  // namespace

bool agree(const TracedCall& first, const TracedCall& second) {
  if (!first.collective || !second.collective) return true;
  const bool has_one_size = first.collective != Collective::alltoall && first.size_known == second.size_known &&
                            first.size_known != SizeKnown::roughly;
  return first.collective == second.collective && (!has_one_size || first.size == second.size);
}

bool ran_together(CallSeries calls, CallSeries reference) { return try_shift(calls, reference, 0, true).fits_clocks; }

Alignment align(CallSeries calls, CallSeries reference, bool has_clocks) {
  stop_if_asked();
  const std::ptrdiff_t count = std::ssize(calls);
  if (!has_clocks) {
    const bool fits = count == std::ssize(reference) && try_shift(calls, reference, 0, false).agrees;
    return {fits ? std::optional<std::ptrdiff_t>{0} : std::nullopt};
  }
  // More than half of the calls must be common to both.
  const std::ptrdiff_t least_common = count / 2 + 1;
  const std::ptrdiff_t lowest = least_common - count;
  const std::ptrdiff_t highest = std::ssize(reference) - least_common;
  const std::ptrdiff_t guess = std::clamp(shift_by_steps(calls, reference), lowest, highest);
  Alignment best;
  Seconds best_jitter{HUGE_VAL};
  std::ptrdiff_t work_left = most_passes * std::ssize(reference);
  for (std::ptrdiff_t turn = 0; turn <= 2 * (highest - lowest) && work_left > 0 && best_jitter > clock_error; ++turn) {
    const std::ptrdiff_t shift = guess + (turn % 2 == 0 ? -turn / 2 : turn / 2 + 1);
    if (shift < lowest || shift > highest) continue;
    const ShiftTrial trial = try_shift(calls, reference, shift, true);
    work_left -= trial.compared;
    best.agrees_in_names = best.agrees_in_names || (turn == 0 && try_shift(calls, reference, shift, false).agrees);
    // A shift further from the guess must be clearly better.
    if (!trial.agrees || !trial.fits_clocks || !trial.has_evidence || trial.jitter * 2 >= best_jitter) continue;
    best.shift = shift;
    best_jitter = trial.jitter;
  }
  return best;
}

}  // namespace ringside
