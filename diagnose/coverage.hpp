#pragma once

// What a pass means: the loss that would have been noticed, and what the measurements did not cover.

#include "diagnose/check.hpp"
#include "diagnose/compare.hpp"

namespace ringside {

struct Coverage {
  /// Of the rate at the largest sizes, in the job where that takes most. Empty if no job tests the links.
  std::optional<double> noticed_loss;
  std::optional<double> failing_loss;
  std::vector<std::string> gaps;  ///< each completes "Not covered: "
};

[[nodiscard]] Coverage coverage_of(const CheckResult& checked, const Scenario& scenario);
[[nodiscard]] Coverage coverage_of(const Comparison& comparison);

/// What any verdict on these curves leaves out: other sizes, and hosts that are not in them.
[[nodiscard]] std::vector<std::string> gaps_around(const RunCurves& curves);

}  // namespace ringside
