#pragma once

// Measures elapsed time by the steady clock.

#include <chrono>

#include "core/units.hpp"

namespace ringside {

class Stopwatch {
 public:
  [[nodiscard]] Seconds elapsed() const {
    return Seconds{std::chrono::duration<double>(Clock::now() - start_).count()};
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Keeps work that is repeated while something else goes on to a small part of the time.
class Throttle {
 public:
  /// Does it unless the last time was too recent, and returns whether it did.
  template <class Work>
  bool run_if_due(Work work) {
    // A judgement: 5% is not noticed.
    constexpr double parts = 20;
    if (since_done_.elapsed() < took_ * parts) return false;
    const Stopwatch watch;
    work();
    took_ = watch.elapsed();
    since_done_ = {};
    return true;
  }

 private:
  Seconds took_;
  Stopwatch since_done_;
};

}  // namespace ringside
