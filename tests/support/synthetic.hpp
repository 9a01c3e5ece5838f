#pragma once

// Runs generated from the model with noise, so that a test knows what a fit should find.

#include <string>
#include <vector>

#include "calibrate/calibrator.hpp"

namespace ringside {

/// How invented launches differ from the model that makes them.
struct Disturbance {
  double noise = 0;     ///< the standard deviation of log time
  double outliers = 0;  ///< the share of points that are 1.5 to 5 times slower
  unsigned seed = 1;
};

/// A launch of each collective of a scenario on each number of nodes, with the times that the scenario predicts.
[[nodiscard]] std::vector<Observation> simulate(const std::string& scenario, const std::vector<int>& nodes,
                                                Disturbance disturbance = {});

[[nodiscard]] CalibrationResult calibrate_on(const std::string& scenario, std::span<const Observation> runs,
                                             CalibrationOptions options = {});

[[nodiscard]] const ParameterEstimate& estimate_named(const Calibration& calibration, std::string_view name);

/// Of the scenario's first collective.
[[nodiscard]] Prediction predict_with(const Calibration& calibration, const std::string& scenario, Bytes size);

}  // namespace ringside
