#pragma once

// Findings about damaged runs: those that crashed, hung, returned wrong data, were truncated or measured nothing.

#include <span>

#include "diagnose/dates.hpp"
#include "diagnose/finding.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// A crash, a hang or wrong results, as against a log that is cut short or a test without MPI.
[[nodiscard]] constexpr bool is_failure(Status status) {
  return status != Status::ok && status != Status::truncated && status != Status::no_mpi;
}

/// One finding for each status other than ok, and one for runs with only size 0. A crash, a hang or wrong results
/// fail; the rest are inconclusive.
[[nodiscard]] std::vector<Finding> damage_findings(std::span<const Observation> runs);
/// The same for some runs out of so many.
[[nodiscard]] std::vector<Finding> damage_findings_among(std::span<const Observation> runs, std::size_t launches);

/// The same for the two sides of a comparison. It also tests whether the failure rate changed. A crashed or truncated
/// baseline run is only inconclusive, since the change did not cause it.
[[nodiscard]] std::vector<Finding> damage_findings(std::span<const Observation> before,
                                                   std::span<const Observation> after);

/// The same for a time series. It is split at the day on which the failure rate rose most significantly, or else at
/// the latest day.
[[nodiscard]] std::vector<Finding> damage_findings(std::span<const Observation> runs, const RunTimestamps& timestamps);

}  // namespace ringside
