#pragma once

// Leave-one-out cross-validation by fitting again, for small sets of data.

#include "calibrate/estimation.hpp"
#include "calibrate/problem.hpp"

namespace ringside {

/// With few samples or few jobs, leaving one out moves the fit too far for its linearisation to hold. In those cases
/// this replaces the cross-validated `errors` by those of real fits from `start`.
void cross_validate_by_refitting(const Problem& problem, std::span<const JobCurves> jobs, const Parameters& start,
                                 std::vector<std::vector<SampleErrors>>& errors);

}  // namespace ringside
