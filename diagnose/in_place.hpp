#pragma once

// Judges the in-place times beside the out-of-place ones: PyTorch's all_reduce, for one, runs in place.

#include "calibrate/run_curve.hpp"
#include "diagnose/finding.hpp"

namespace ringside {

/// The curves that have in-place times, through those.
[[nodiscard]] std::vector<RunCurve> in_place_curves(std::span<const RunCurve> curves);

/// Whether any in-place time is so far from its out-of-place twin that judging them could give another result.
[[nodiscard]] bool differ_in_place(std::span<const RunCurve> curves);

/// Adds those findings on in-place times that are worse than all that `findings` has on their job.
void add_in_place_findings(std::vector<Finding> in_place, std::vector<Finding>& findings);

}  // namespace ringside
