#pragma once

// The residuals that a calibration stores for each measured job, and adds back to later predictions.

#include "calibrate/estimation.hpp"
#include "calibrate/series.hpp"

namespace ringside {

/// A job's errors after the fit, and the correction that removes what is repeatable in them. `scatter` is the standard
/// deviation of all jobs' errors.
[[nodiscard]] MeasuredJob measured_job_of(JobMeasurements& series, const Parameters& fitted,
                                          std::span<const SampleErrors> errors, double scatter);

}  // namespace ringside
