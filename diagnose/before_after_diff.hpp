#pragma once

// The statistics of `compare`: how much one job's times changed at each band of sizes, and whether that is significant.
// Each test is Yuen's t-test on trimmed means of log times, with one value for each launch.

#include "diagnose/finding.hpp"
#include "diagnose/matching.hpp"

namespace ringside {

/// The change in a range of sizes: slowness = log(time after / time before), so below 0 is an improvement.
/// The range is one of core/bands.hpp, the plateau of the largest sizes, or a notch: a few neighbours that all moved.
struct Effect {
  enum class Kind : std::uint8_t { band, plateau, notch };

  Kind kind = Kind::band;
  Bytes first;
  Bytes last;
  double slowness = 0;
  double worst_slowness = 0;  ///< of the slowest launch after, against the slowest before
  double margin = 0;          ///< the half-width of the 90% confidence interval
  /// The least slowness that is significant, after the correction for the number of tests.
  double noise_limit = 0;
  double threshold = 0;  ///< the least slowness that matters in practice

  [[nodiscard]] double smallest_failing() const { return std::max(noise_limit, threshold); }
  [[nodiscard]] bool is_slower() const { return slowness >= smallest_failing(); }
  [[nodiscard]] bool is_faster() const { return -slowness >= smallest_failing(); }
};

/// One job, after against before.
struct BeforeAfterDiff {
  std::vector<Bytes> sizes;      ///< that both sides cover; none if their sweeps do not overlap
  std::vector<double> slowness;  ///< at each size
  std::vector<Effect> effects;   ///< each band, the plateau, and the notches that are significant
};

/// `significance` is the probability with which noise alone may fail this job. Requires launches on both sides.
[[nodiscard]] BeforeAfterDiff diff_before_after(const Match& match, double significance,
                                                std::optional<double> threshold);

}  // namespace ringside
