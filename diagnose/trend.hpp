#pragma once

// Change-point detection in a time series of runs, such as nightly tests: `compare` with one argument.

#include "diagnose/coverage.hpp"
#include "diagnose/dates.hpp"

namespace ringside {

/// One launch in a series.
struct TrendPoint {
  std::string job;
  std::string date;
  std::string run;
  /// Against the launches before the first change, at the smallest band of sizes and at the plateau.
  std::optional<double> small_slowness;
  std::optional<double> large_slowness;
  Bytes largest;
  Seconds largest_time;
  bool is_change = false;  ///< the first launch at a new level
  Timestamp timestamp;
};

struct Trend {
  std::vector<TrendPoint> points;  ///< by job and date
  std::vector<Finding> findings;
  Coverage coverage;
};

/// Finds where each job of a dated series changed. It fails where the latest level is worse than an earlier one, or a
/// recent run failed. What changed up to `accepted` is only noted. Throws an InputError for a run without a date.
[[nodiscard]] Trend find_trend(std::span<const Observation> runs, const Strictness& strictness,
                               Expectations* expectations, std::optional<Timestamp> accepted = std::nullopt);

}  // namespace ringside
