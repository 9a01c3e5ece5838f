#pragma once

#include <optional>

#include "calibrate/calibrator.hpp"
#include "core/document.hpp"

namespace ringside {

/// How well the fit does, what it changed, where it misses and what to measure next.
[[nodiscard]] Document calibration_report(const Scenario& scenario, const CalibrationResult& result,
                                          const std::optional<Calibration>& previous);

/// --previous: the parameters that moved beyond their uncertainty.
[[nodiscard]] Table changes_table(const Calibration& previous, const Calibration& now);
/// Each parameter before and after.
[[nodiscard]] Table estimates_table(const Parameters& before, const std::vector<Estimate>& estimates, bool determined);

}  // namespace ringside
