#pragma once

// Finds the sizes at which a setting beats the default beyond the noise.

#include "tune/contests.hpp"

namespace ringside {

/// A setting against the default at one size.
struct SizeGain {
  double gain = 0;   ///< between the medians of their launches
  double error = 0;  ///< its standard error
  bool is_proven = false;
};

struct Standings {
  const Contest* contest = nullptr;
  std::vector<Bytes> sizes;  ///< that the default has, rising
  std::vector<Seconds> usual_times;
  std::vector<std::vector<std::optional<SizeGain>>> gains;  ///< [contestant][size]; empty where it was not measured

  /// The contestant with the largest gain at a size, among those that pass. A barred one never does.
  template <class Passes>
  [[nodiscard]] std::optional<std::size_t> leader(std::size_t size, Passes passes) const {
    std::optional<std::size_t> best;
    double most = 0;
    for (std::size_t other = 0; other < gains.size(); ++other) {
      const std::optional<SizeGain>& each = gains[other][size];
      if (!each || each->gain <= most || !contest->others[other].failure.empty() || !passes(other, *each)) continue;
      best = other;
      most = each->gain;
    }
    return best;
  }
};

/// Every stretch of 1, 2, 4, ... neighbouring sizes is tested, and all tests of all contests share one chance of a
/// false win. The contests must outlive the result.
[[nodiscard]] std::vector<Standings> standings_of(std::span<const Contest> contests);

}  // namespace ringside
