#pragma once

// Finds the ranks that the others wait for. All ranks take equally long over a step, so the one that spends the least
// of it exposed in communication spends the most on its own work. A rank that is only held up by another, or by a slow
// group, spends that time in communication too, and so is not taken for the cause.

#include "trace/accounts.hpp"

namespace ringside {

struct LateRank {
  int index = 0;          ///< among the job's ranks
  Seconds lateness;       ///< in a step, against the ranks that do the same work
  Seconds extra_compute;  ///< the part of that which its kernels explain
};

/// The stage of a pipeline that takes longest.
struct HeavyStage {
  std::vector<int> ranks;
  Seconds excess;  ///< in a step, over the mean stage
};

struct Lateness {
  std::vector<LateRank> stragglers;  ///< the latest first
  std::optional<HeavyStage> heavy_stage;
  std::optional<Seconds> noticed;  ///< the lateness that would have been named; empty if no ranks can be compared
};

[[nodiscard]] Lateness find_lateness(const TracedJob& job, const Matching& matching, const Accounts& accounts);

}  // namespace ringside
