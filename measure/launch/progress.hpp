#pragma once

// The progress line of `predict-cli measure`, with its estimate of the time left.

#include <iosfwd>
#include <optional>
#include <span>
#include <string>

#include "core/stopwatch.hpp"
#include "measure/launch/plan.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// "40 s", "12 min".
[[nodiscard]] std::string rough(Seconds time);

/// Estimates a sweep's remaining time from when its points arrived: each further point takes the time of the quickest
/// so far, plus a time per byte that is taken from the last. Needs two points.
[[nodiscard]] std::optional<Seconds> sweep_time_left(const Benchmark& benchmark, std::span<const Seconds> arrivals);

/// Tells how far a plan has come: on a terminal in one line that changes, and otherwise in a line now and then.
class Progress {
 public:
  Progress(std::ostream& err, bool on_terminal) : err_{err}, on_terminal_{on_terminal} {}

  /// Sets what is still to come, which in an acceptance plan depends on the results so far.
  void expect(std::size_t rounds, std::size_t launches);

  /// `arrivals` are those of the round's slowest launch, counted from its start.
  void update(const Test& test, std::span<const Seconds> arrivals);
  void launch_ended(const Test& test, const Observation& run);
  void round_ended();

 private:
  [[nodiscard]] std::string prefix(std::size_t launch) const;

  std::size_t rounds_ = 0;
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
