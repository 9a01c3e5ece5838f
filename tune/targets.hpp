#pragma once

// The calls that are to be made faster: a scenario's sweep, or the mix of its workload.

#include "capacity/workload.hpp"

namespace ringside {

/// One collective on one shape of communicator.
struct TuningTarget {
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  int ranks_per_node = 1;
  std::vector<Bytes> sizes;    ///< rising
  std::vector<double> counts;  ///< of each in a workload's step; empty where all sizes matter alike

  [[nodiscard]] int ranks() const { return nodes * ranks_per_node; }
  /// How often the step makes calls that are nearest to each of these rising sizes.
  [[nodiscard]] std::vector<double> counts_at(std::span<const Bytes> measured) const;
};

[[nodiscard]] std::vector<TuningTarget> targets_of(const Scenario& scenario, const std::optional<Workload>& workload);

}  // namespace ringside
