#pragma once

// Outlier rejection for whole launches, before a fit.

#include <vector>

#include "calibrate/run_curve.hpp"

namespace ringside {

struct SlowLaunch {
  const Observation* run = nullptr;
  double slowness = 1;  ///< its time over the usual
};

/// Takes out the launches of a job that are far slower than the others at their larger sizes. A median would hide them,
/// or with two launches land between the slow one and the healthy one.
[[nodiscard]] std::vector<SlowLaunch> remove_slow_launches(std::vector<RunCurve>& launches);

}  // namespace ringside
