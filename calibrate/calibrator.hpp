#pragma once

// The whole of `calibrate`: groups the runs, fits the parameters, and builds the calibration.

#include <optional>

#include "calibrate/estimation.hpp"
#include "calibrate/next_measurement.hpp"
#include "calibrate/series.hpp"

namespace ringside {

struct CalibrationOptions {
  bool correction = true;
};

struct CalibrationResult {
  Calibration calibration;  ///< its provenance lacks the date and the names of files
  Measurements measurements;
  Estimation estimation;  ///< its errors follow the series and their points
  std::optional<NextMeasurement> next;
  std::vector<MeasuredParameter> measured;  ///< by runs of overheads
};

/// Fits the model of a scenario's cluster to runs on it. The scenario's [parameters] are held fixed. Throws an
/// InputError where no run can be used.
[[nodiscard]] CalibrationResult calibrate(const Scenario& scenario, std::span<const Observation> runs,
                                          const CalibrationOptions& options, Warnings& warnings);

}  // namespace ringside
