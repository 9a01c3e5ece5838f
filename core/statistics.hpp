#pragma once

// Mean, quantiles and a robust standard deviation.

#include <span>
#include <vector>

namespace ringside {

/// Standard deviations on each side of a normal distribution's central 90%.
inline constexpr double z_90 = 1.6449;

/// Requires a value.
[[nodiscard]] double mean(std::span<const double> values);

/// Interpolates between neighbours. Requires a value.
[[nodiscard]] double quantile(std::vector<double> values, double share);
[[nodiscard]] inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

/// The standard deviation about zero that the median magnitude implies, were the values normal. Requires a value.
[[nodiscard]] double robust_deviation(std::vector<double> values);

}  // namespace ringside
