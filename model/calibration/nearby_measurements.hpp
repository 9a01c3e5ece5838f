#pragma once

// Interpolates a calibration's corrections and errors to a new point, from the measured jobs most like it.

#include <cmath>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "model/calibration/calibration.hpp"

namespace ringside {

/// What a calibration's measurements say about one point. All are logarithms of ratios of times, except `novelty`.
struct LocalCalibration {
  double correction = 0;
  double error = 0;    ///< the root mean square to expect, judging by like jobs at like sizes
  double novelty = 1;  ///< from 0 among the measurements to 1 where they say nothing
};

/// A calibration's jobs as seen from the job to predict. They must outlive it.
class NearbyMeasurements {
 public:
  NearbyMeasurements(std::span<const MeasuredJob> jobs, const JobKey& wanted, const Parameters& parameters);

  /// From 0 for a job that was measured to 1 for one on which no measurement bears.
  [[nodiscard]] double novelty() const { return neighbours_.empty() ? 1 : -std::expm1(-neighbours_.front().distance); }

  /// `physical` gives the uncorrected time at any size. It is empty for an option that the library would not choose, to
  /// which no measured quirk applies.
  [[nodiscard]] LocalCalibration at(Bytes size, std::string_view option, const std::function<Seconds(Bytes)>& physical,
                                    const Parameters& parameters) const;

 private:
  struct Neighbour {
    const MeasuredJob* job = nullptr;
    double distance = 0;   ///< novelty is 1 - exp(-distance)
    double closeness = 0;  ///< the share of its correction that carries over
  };

  std::vector<Neighbour> neighbours_;
};

}  // namespace ringside
