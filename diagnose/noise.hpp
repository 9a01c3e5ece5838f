#pragma once

#include "measure/observation.hpp"

namespace ringside {

/// What is expected of healthy launches before any repeat is seen. All are logarithms of ratios of times, and the first
/// three the scales of a Student's t. docs/diagnosis.md gives their origin.
struct NoisePrior {
  double launch = 0;         ///< that shifts neighbouring sizes together
  double size = 0;           ///< of each size beyond that
  double interpolation = 0;  ///< where a size was not measured itself
  /// Repeats in one sitting hide what differs from day to day, so no number of them makes less than this a failure.
  double least_slowness = 0;

  /// Of a launch's middle time over so many sizes.
  [[nodiscard]] double variance(std::size_t sizes) const {
    return launch * launch + size * size / static_cast<double>(sizes);
  }
};

[[nodiscard]] NoisePrior noise_prior(const Observation& run, Bytes size);

/// The value that a Student's t exceeds with this chance.
[[nodiscard]] double critical_t(double degrees_of_freedom, double tail_probability);

struct FailureCount {
  int failed = 0;
  int launches = 0;
};

/// The chance that so many of the failures, or more, fall on the suspected side, were both sides alike: Fisher's test.
[[nodiscard]] double fisher_p_value(FailureCount suspected, FailureCount other);

}  // namespace ringside
