#pragma once

#include <span>

#include "diagnose/dates.hpp"
#include "diagnose/finding.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// A crash, a hang or wrong results, as against a log that is cut short or a test without MPI.
[[nodiscard]] constexpr bool is_failure(Status status) {
  return status != Status::ok && status != Status::truncated && status != Status::no_mpi;
}

/// One for each status other than ok: a failure fails, and anything else is inconclusive. So is a run of nothing but
/// size 0.
[[nodiscard]] std::vector<Finding> damage_findings(std::span<const Observation> runs);

/// The same for the two sides of a comparison. Damage that is only in `before` is inconclusive.
[[nodiscard]] std::vector<Finding> damage_findings(std::span<const Observation> before,
                                                   std::span<const Observation> after);

/// For a series: sets the runs since failures became more common, or else those of the latest day, against the earlier
/// ones.
[[nodiscard]] std::vector<Finding> damage_findings(std::span<const Observation> runs, const Moments& moments);

}  // namespace ringside
