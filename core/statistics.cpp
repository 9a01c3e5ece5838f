#include "core/statistics.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numeric>

namespace ringside {

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double quantile(std::vector<double> values, double share) {
  assert(!values.empty());
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::ranges::nth_element(values, below);
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), place - std::floor(place));
}

double robust_deviation(std::vector<double> values) {
  // The median of |x| for a standard normal x, which is its 75th percentile.
  constexpr double normal_median_magnitude = 0.67449;
  for (double& value : values) value = std::abs(value);
  return median(std::move(values)) / normal_median_magnitude;
}

}  // namespace ringside
