#pragma once

#include <functional>

#include "measure/overhead.hpp"

namespace ringside {

/// Runs something the given number of times.
using Loop = std::function<void(int)>;

/// How to measure an overhead by the method of the EPCC benchmarks: the time of a loop with a construct and a short
/// delay, less that of a loop with the delay alone.
struct Probe {
  Construct construct = Construct::clock;
  Loop with;
  Loop without;
  std::function<void()> settle = [] {};  ///< untimed, after each loop
  int most_repeats = 1 << 16;
  Bytes size;
  int threads = 1;
};

/// Calls that only queue work are repeated so often at most, or they would wait for room in the queue.
inline constexpr int most_queued_calls = 32;

/// A fixed piece of work that the compiler cannot remove.
void short_delay();

/// The usual probe, of a construct that stands beside the delay.
[[nodiscard]] Probe probe_of(Construct construct, std::function<void()> action);

}  // namespace ringside
