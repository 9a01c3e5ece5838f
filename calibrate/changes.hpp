#pragma once

// Compares the fitted parameters of two calibrations, for `calibrate --previous`.

#include <vector>

#include "model/calibration/calibration.hpp"

namespace ringside {

struct Change {
  ParameterEstimate before;
  ParameterEstimate after;
  bool moved = false;  ///< the two 90% intervals do not overlap
};

/// The parameters that both calibrations have and either determines, the furthest moved first.
[[nodiscard]] std::vector<Change> compare_estimates(const Calibration& before, const Calibration& after);

}  // namespace ringside
