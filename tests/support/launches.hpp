#pragma once

// Invented benchmark runs with a chosen slowdown, for tests of the verdicts.

#include <functional>
#include <string>
#include <vector>

#include "diagnose/finding.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// A factor on the time of each size.
using TimeFactor = std::function<double(Bytes)>;

[[nodiscard]] inline double unchanged(Bytes /*size*/) { return 1; }
[[nodiscard]] TimeFactor slower(double factor, Bytes from = Bytes{}, Bytes to = largest_size);

/// An invented all_reduce on two nodes: 20 us plus the size at 100 GB/s, from `first` to 8 GiB.
[[nodiscard]] Observation launch(const TimeFactor& change = unchanged, Bytes first = bytes(8), double factor = 2);
/// So many, with times that differ by a fifth of a percent.
[[nodiscard]] std::vector<Observation> launches(int count, const TimeFactor& change = unchanged);

/// "fail bandwidth", "pass improvement": each finding's verdict and kind.
[[nodiscard]] std::vector<std::string> finding_labels(const std::vector<Finding>& findings);

}  // namespace ringside
