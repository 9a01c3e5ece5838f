#pragma once

#include <span>

#include "diagnose/finding.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// More failures after than before count as a change where chance would give as many less often than this.
inline constexpr double telling_chance = 0.05;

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

}  // namespace ringside
