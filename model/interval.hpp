#pragma once

// The 90% prediction interval around a predicted time.

#include "model/calibration/nearby_measurements.hpp"
#include "model/job_model.hpp"

namespace ringside {

/// Two figures about a 90% interval, one for each side.
struct IntervalSides {
  double faster = 1;
  double slower = 1;
};

/// What widens a point's interval beyond that of its reach and regime.
struct IntervalWidening {
  bool near_switch = false;  ///< NCCL chooses otherwise at half or twice the size
  bool backed = true;        ///< measurements back the GPU and the algorithm
};

[[nodiscard]] Regime regime_of(const Timing& timing);

/// The exponents that widen the base interval of a point's reach and regime: factor = base^power.
[[nodiscard]] IntervalSides interval_powers(const JobModel& model, IntervalWidening widening,
                                            const Parameters& parameters);

/// The factors on each side of a time. With a calibration, the errors seen nearby take the place of as much
/// of the uncalibrated variance as its measurements reach.
[[nodiscard]] IntervalSides interval_factors(const JobModel& model, const Timing& timing, IntervalWidening widening,
                                             const std::optional<LocalCalibration>& local,
                                             const Parameters& parameters);

}  // namespace ringside
