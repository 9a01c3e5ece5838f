#pragma once

// The search for a fit's global minimum: Levenberg-Marquardt from two starts, with a loss that is rescaled to the
// residuals as they shrink.

#include "calibrate/estimation.hpp"
#include "calibrate/problem.hpp"

namespace ringside {

/// A rough search makes one start and fewer iterations.
enum class SearchEffort : std::uint8_t { rough, full };

/// The lowest local minimum found on a subsample of the jobs' samples. The problem's curves must be those of the jobs,
/// in order.
[[nodiscard]] Parameters multi_start_search(const Problem& problem, std::span<const JobCurves> jobs,
                                            const Parameters& start, SearchEffort effort);

/// Descends from `values` to the nearest local minimum.
[[nodiscard]] Solution refine(const Problem& problem, Parameters values, Loss loss, SearchEffort effort);

[[nodiscard]] std::vector<Curve> all_curves(std::span<const JobCurves> jobs);
[[nodiscard]] bool is_link_efficiency(const ParameterSpec& spec);

}  // namespace ringside
