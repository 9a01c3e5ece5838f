#include "trace/readers/timeline.hpp"

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

/// The time in which NCCL's kernels run and no others do.
Seconds nccl_alone(const BusyTimes& compute, std::span<const TracedCall> calls) {
  std::vector<TimeSpan> nccl;
  std::vector<TimeSpan> other_libraries;
  for (const TracedCall& call : calls)
    (call.library == CallLibrary::nccl ? nccl : other_libraries).push_back({call.start, call.end()});
  const auto time_without_compute = [&](std::vector<TimeSpan> spans) {
    Seconds total;
    const BusyTimes busy{std::move(spans)};
    for (const TimeSpan& span : busy.spans()) total += span.end - span.start - compute.within(span);
    return total;
  };
  nccl.insert(nccl.end(), other_libraries.begin(), other_libraries.end());
  return std::max(Seconds{}, time_without_compute(std::move(nccl)) - time_without_compute(std::move(other_libraries)));
}

}  // namespace

BusyTimes::BusyTimes(std::vector<TimeSpan> spans) : spans_{std::move(spans)} {
  std::ranges::sort(spans_, {}, &TimeSpan::start);
  std::size_t kept = 0;
  for (const TimeSpan& span : spans_) {
    if (kept > 0 && span.start <= spans_[kept - 1].end) {
      spans_[kept - 1].end = std::max(spans_[kept - 1].end, span.end);
    } else {
      spans_[kept++] = span;
    }
  }
  spans_.resize(kept);
  totals_.reserve(kept);
  Seconds total;
  for (const TimeSpan& span : spans_) totals_.push_back(total += span.end - span.start);
}

std::size_t BusyTimes::count_begun(Seconds moment) const {
  return std::ranges::lower_bound(spans_, moment, {}, &TimeSpan::start) - spans_.begin();
}

Seconds BusyTimes::before(Seconds moment) const {
  const std::size_t begun = count_begun(moment);
  return begun == 0 ? Seconds{} : totals_[begun - 1] - std::max(Seconds{}, spans_[begun - 1].end - moment);
}

Seconds BusyTimes::last_within(TimeSpan span) const {
  const std::size_t begun = count_begun(span.end);
  return begun == 0 ? span.start : std::clamp(spans_[begun - 1].end, span.start, span.end);
}

void find_overlaps(std::vector<TimeSpan> compute, TimeSpan steps, TracedRank& rank) {
  const BusyTimes computing{std::move(compute)};
  rank.compute = computing.within(steps);
  rank.end_of_steps = steps.end;
  rank.nccl_alone = nccl_alone(computing, rank.calls);

  std::vector<TimeSpan> shared;
  Seconds covered{-HUGE_VAL};
  for (TracedCall& call : rank.calls) {
    if (call.start < covered) shared.push_back({call.start, std::min(covered, call.end())});
    const TimeSpan own{std::clamp(covered, call.start, call.end()), call.end()};
    call.exposed = std::clamp(own.end - own.start - computing.within(own), Seconds{}, call.duration);
    call.after_compute = call.end() - computing.last_within({call.start, call.end()});
    call.compute_by_start = computing.before(call.start);
    call.compute_by_end = computing.before(call.end());
    covered = std::max(covered, call.end());
  }
  const BusyTimes sharing{std::move(shared)};
  for (TracedCall& call : rank.calls) call.beside_traffic = sharing.within({call.start, call.end()});
}

}  // namespace ringside
