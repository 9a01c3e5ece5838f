#pragma once

// The noise model of a fit: the scale and autocorrelation of its residuals, and the robust losses that follow.

#include "calibrate/estimation.hpp"
#include "calibrate/problem.hpp"

namespace ringside {

/// How a fit's errors are spread.
struct ResidualNoise {
  double scatter = 0;      ///< their robust standard deviation
  double correlation = 0;  ///< r, between neighbouring sizes, which share the model's systematic errors

  /// For intervals: a Student's t loss in which each sample counts as (1 - r) / (1 + r) of an independent one.
  [[nodiscard]] Loss uncertainty_loss() const;
  /// For the fit itself: the same with a lower cap on r, since the full discount would leave too much to the priors.
  [[nodiscard]] Loss fitting_loss() const;
};

[[nodiscard]] ResidualNoise residual_noise(std::span<const JobCurves> jobs, const Parameters& values);

}  // namespace ringside
