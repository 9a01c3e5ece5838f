#pragma once

#include "calibrate/estimation.hpp"
#include "calibrate/problem.hpp"

namespace ringside {

enum class SearchEffort : std::uint8_t { rough, full };

/// Finds the deepest valley of a problem that it can, on a bounded number of the jobs' samples. The problem's curves
/// must be those of the jobs, in order.
[[nodiscard]] Parameters multi_start_search(const Problem& problem, std::span<const JobCurves> jobs,
                                            const Parameters& start, SearchEffort effort);

/// Goes to the bottom of the valley that `values` are in.
[[nodiscard]] Parameters refine(const Problem& problem, Parameters values, Loss loss, SearchEffort effort);

[[nodiscard]] std::vector<Curve> all_curves(std::span<const JobCurves> jobs);
[[nodiscard]] bool is_link_efficiency(const ParameterSpec& spec);

}  // namespace ringside
