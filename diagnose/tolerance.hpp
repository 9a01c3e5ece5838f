#pragma once

// The pass and fail limits of `check`: how much slower than its prediction a measurement may be.

#include <optional>

#include "model/predictor.hpp"

namespace ringside {

/// The slowness, against a prediction, above which a measurement is inconclusive and above which it fails.
struct Tolerance {
  double doubt = 0;
  std::optional<double> failure;  ///< none where the model is not trusted to fail anything
};

/// Whether this size is large and not bound by latency, so that its time measures the links.
[[nodiscard]] bool measures_bandwidth(const Prediction& expected);

/// The slowness above which a single size is inconclusive, even if its neighbours pass.
[[nodiscard]] double spike_limit(const Prediction& expected);

struct BandFacts {
  std::size_t sizes = 1;
  bool is_plateau = true;
  double noise_limit = 0;  ///< the slowness that noise between launches can explain
};

/// For the median of a band. The user's `threshold` replaces the rules of thresholds.hpp where the size measures the
/// links.
[[nodiscard]] Tolerance tolerance_of(const JobModel& model, const Prediction& expected, const BandFacts& band,
                                     std::optional<double> threshold);

}  // namespace ringside
