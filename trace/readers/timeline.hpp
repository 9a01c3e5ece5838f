#pragma once

// Sets a rank's calls against its other kernels: how much of each ran with nothing beside it.

#include "trace/traced_job.hpp"

namespace ringside {

struct TimeSpan {
  Seconds start;
  Seconds end;
};

/// The times at which something runs.
class BusyTimes {
 public:
  /// They may overlap, and come in any order.
  explicit BusyTimes(std::vector<TimeSpan> spans);

  [[nodiscard]] Seconds before(Seconds moment) const;
  [[nodiscard]] Seconds within(TimeSpan span) const {
    return std::max(Seconds{}, before(span.end) - before(span.start));
  }
  /// The last busy moment of the span, or its start if it has none.
  [[nodiscard]] Seconds last_within(TimeSpan span) const;
  [[nodiscard]] const std::vector<TimeSpan>& spans() const { return spans_; }

 private:
  [[nodiscard]] std::size_t count_begun(Seconds moment) const;

  std::vector<TimeSpan> spans_;
  std::vector<Seconds> totals_;  ///< up to the end of each
};

/// Fills in the rank's `compute` within `steps`, its `nccl_alone`, and what ran beside each call.
void find_overlaps(std::vector<TimeSpan> compute, TimeSpan steps, TracedRank& rank);

}  // namespace ringside
