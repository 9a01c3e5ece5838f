#pragma once

#include <optional>

#include "model/predictor.hpp"

namespace ringside {

/// The slowness, against a prediction, above which a measurement is inconclusive and above which it fails.
struct Tolerance {
  double doubt = 0;
  std::optional<double> failure;  ///< none where the model is not trusted to fail anything
};

/// Whether the time at this size says how fast the links are.
[[nodiscard]] bool shows_links(const Prediction& expected);

/// The slowness from which one size is worth a doubt, however good its neighbours are.
[[nodiscard]] double spike_limit(const Prediction& expected);

/// For the middle of `sizes` neighbouring sizes. `threshold` is the user's, for sizes that show the links.
[[nodiscard]] Tolerance tolerance_of(const JobModel& model, const Prediction& expected, std::size_t sizes,
                                     bool is_plateau, std::optional<double> threshold);

}  // namespace ringside
