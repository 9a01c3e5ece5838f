#pragma once

#include "diagnose/finding.hpp"
#include "diagnose/matching.hpp"

namespace ringside {

/// How some neighbouring sizes changed. Slowness below 0 is an improvement.
struct Effect {
  enum class Kind : std::uint8_t { band, plateau, notch };

  Kind kind = Kind::band;
  Bytes first;
  Bytes last;
  double slowness = 0;
  double worst_slowness = 0;  ///< of the slowest launch after, against the slowest before
  double margin = 0;          ///< on each side, of a 90% interval
  /// The least slowness that noise does not explain, given all that the comparison tests.
  double noise_limit = 0;
  double threshold = 0;  ///< the least that counts

  [[nodiscard]] double smallest_seen() const { return std::max(noise_limit, threshold); }
  [[nodiscard]] bool is_slower() const { return slowness >= smallest_seen(); }
  [[nodiscard]] bool is_faster() const { return -slowness >= smallest_seen(); }
};

/// One job, after against before.
struct BeforeAfterDiff {
  std::vector<Bytes> sizes;      ///< that both sides cover; none if their sweeps do not overlap
  std::vector<double> slowness;  ///< of each
  std::vector<Effect> effects;   ///< each band, the plateau, and those notches that stand out from the noise
};

/// The launch is the unit of noise. `significance` is this job's share of the false alarms. Requires both sides.
[[nodiscard]] BeforeAfterDiff diff_before_after(const Match& match, double significance,
                                                std::optional<double> threshold);

}  // namespace ringside
