#pragma once

#include "calibrate/estimation.hpp"
#include "calibrate/problem.hpp"

namespace ringside {

/// How a fit's errors are spread.
struct ResidualNoise {
  double scatter = 0;      ///< their robust standard deviation
  double correlation = 0;  ///< between neighbouring sizes, which the model's own flaws make err alike

  /// A Student's t, in which correlated samples count for less than one each.
  [[nodiscard]] Loss uncertainty_loss() const;
  /// The same with less of a discount, which would leave too much to the priors.
  [[nodiscard]] Loss fitting_loss() const;
};

[[nodiscard]] ResidualNoise residual_noise(std::span<const JobCurves> jobs, const Parameters& values);

}  // namespace ringside
