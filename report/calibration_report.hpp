#pragma once

// The tables of fitted parameters in the report of `calibrate`.

#include "calibrate/calibrator.hpp"
#include "core/document.hpp"

namespace ringside {

/// --previous: the parameters that moved beyond their uncertainty.
[[nodiscard]] Table changes_table(const Calibration& previous, const Calibration& now);
/// Each parameter before and after.
[[nodiscard]] Table estimates_table(const Parameters& before, const std::vector<ParameterEstimate>& estimates,
                                    bool determined);

}  // namespace ringside
