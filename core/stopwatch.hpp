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

}  // namespace ringside
