#pragma once

// An overhead microbenchmark by the method of the EPCC benchmarks: the time of a loop with a construct and a short
// delay, minus that of a loop with the delay alone.

#include <functional>

#include "measure/overhead.hpp"

namespace ringside {

/// Runs something the given number of times.
using Loop = std::function<void(int)>;

struct Probe {
  Construct construct = Construct::clock;
  Loop with;
  Loop without;
  std::function<void()> settle = [] {};  ///< untimed, after each loop
  /// A judgement: it only bounds the search for a loop that is long enough to time.
  int most_repeats = 1 << 16;
  Bytes size;
  int threads = 1;
};

/// The most repeats of an asynchronous call. A judgement: few enough that none should block on a full launch queue.
inline constexpr int most_queued_calls = 32;

/// A fixed piece of work that the compiler cannot remove.
void short_delay();

/// A probe that runs `action` after each delay.
[[nodiscard]] Probe probe_of(Construct construct, std::function<void()> action);

}  // namespace ringside
