#pragma once

// `accept`: a verdict for each host, and one for the fabric between them.

#include "diagnose/attribution.hpp"
#include "diagnose/locate.hpp"

namespace ringside {

/// None for what was not tested.
using PartVerdict = std::optional<Verdict>;

struct AcceptedHost {
  std::string name;
  PartVerdict verdict;
  std::string reason;  ///< empty for a pass
  std::vector<Cause> causes;
  std::string next_test;  ///< a command that shows its fault again
};

/// It owns what it points to.
struct Acceptance {
  std::vector<Observation> runs;  ///< that still describe the cluster
  std::vector<Floor> floors;
  FleetTrials fleet;
  Attribution attribution;
  std::vector<AcceptedHost> hosts;  ///< in the order of their names
  PartVerdict fabric;
  std::string fabric_reason;
  std::vector<Finding> findings;
  Coverage coverage;

  /// Those with this verdict, as a host list of Slurm.
  [[nodiscard]] std::string host_list(PartVerdict verdict) const;
};

/// Where the runs are of several sittings, it judges the present state. Without `fleet.hosts`, the scenario's nodes
/// should all have been tested.
[[nodiscard]] Acceptance accept(std::span<const Observation> runs, const Fleet& fleet, std::vector<Floor> floors,
                                const Strictness& strictness);

}  // namespace ringside
