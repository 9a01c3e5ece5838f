#pragma once

// Injected faults: resolves each [[fault]] to links, and slows or kills those.

#include "core/given.hpp"
#include "topology/topology.hpp"

namespace ringside {

/// One [[fault]] table.
struct FaultDescription {
  TextValue target;  ///< names or patterns, of links unless `is_device`
  bool is_device = false;
  double efficiency = 1;
  Seconds latency;
};

/// The same, with the links that it damages.
struct LinkFault {
  std::string name;  ///< as it was given
  Place place;
  double efficiency = 1;
  Seconds latency;
  std::vector<LinkDamage> damages;

  /// "node1/nic0 at 50%", "spine0 dead".
  [[nodiscard]] std::string text() const;
};

[[nodiscard]] std::vector<LinkFault> find_faults(const Topology& topology, std::span<const FaultDescription> list);
[[nodiscard]] Topology with_faults(Topology healthy, std::span<const LinkFault> faults);

}  // namespace ringside
