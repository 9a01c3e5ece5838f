#pragma once

#include <iosfwd>
#include <optional>
#include <span>
#include <string>

#include "core/stopwatch.hpp"
#include "measure/launch/plan.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// The time that the rest of a sweep will take, given when each of its points so far came. A point takes as long as
/// the quickest did, plus a time for each byte that the last one shows. Nothing is known before two points.
[[nodiscard]] std::optional<Seconds> sweep_time_left(const Benchmark& benchmark, std::span<const Seconds> arrivals);

/// Tells how far a plan has come: on a terminal in one line that changes, and otherwise in a line now and then.
class Progress {
 public:
  Progress(std::span<const Round> rounds, std::ostream& err, bool on_terminal);

  /// `arrivals` are those of the round's slowest launch, counted from its start.
  void update(const Test& test, std::span<const Seconds> arrivals);
  void launch_ended(const Test& test, const Observation& run);
  void round_ended();

 private:
  [[nodiscard]] std::string prefix(std::size_t launch) const;

  std::size_t rounds_;
  std::size_t launches_ = 0;
  std::ostream& err_;
  bool on_terminal_;
  std::size_t rounds_done_ = 0;
  std::size_t launches_done_ = 0;
  Seconds time_of_rounds_;
  Stopwatch in_round_;
  Stopwatch since_shown_;
};

}  // namespace ringside
