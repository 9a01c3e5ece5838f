#pragma once

#include "calibrate/estimation.hpp"
#include "calibrate/problem.hpp"

namespace ringside {

/// With few samples or few jobs, leaving one out moves a fit too far for its linearisation. This replaces those
/// cross-validated errors by the errors of real fits from `start`.
void cross_validate_by_refitting(const Problem& problem, std::span<const JobCurves> jobs, const Parameters& start,
                                 std::vector<std::vector<SampleErrors>>& errors);

}  // namespace ringside
