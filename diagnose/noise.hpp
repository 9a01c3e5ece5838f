#pragma once

// The run-to-run noise expected of a healthy cluster, and the significance tests that the verdicts use.

#include "measure/observation.hpp"

namespace ringside {

/// The noise assumed of healthy launches before any repeat is seen; thresholds.hpp has the values. All are logarithms
/// of ratios of times, and the first three are scales of a Student's t.
struct NoisePrior {
  double launch = 0;         ///< shared by neighbouring sizes of a launch
  double size = 0;           ///< independent for each size
  double interpolation = 0;  ///< added where a time is interpolated between two sizes
  /// A smaller slowness never fails, however many repeats show it: back-to-back repeats miss the day-to-day drift.
  double least_slowness = 0;

  /// The variance of a launch's average log time over this many sizes.
  [[nodiscard]] double variance(std::size_t sizes) const {
    return launch * launch + size * size / static_cast<double>(sizes);
  }
};

[[nodiscard]] NoisePrior noise_prior(const Observation& run, Bytes size);

/// The one-sided critical value of Student's t.
[[nodiscard]] double critical_t(double degrees_of_freedom, double tail_probability);

struct FailureCount {
  int failed = 0;
  int launches = 0;
};

/// Fisher's exact test, one-sided: the probability that at least this many of the failures fall on the suspected side,
/// if both sides fail at the same rate.
[[nodiscard]] double fisher_p_value(FailureCount suspected, FailureCount other);

}  // namespace ringside
