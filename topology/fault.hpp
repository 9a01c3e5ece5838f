#pragma once

#include "core/setting.hpp"
#include "topology/topology.hpp"

namespace ringside {

/// One [[fault]] table.
struct LinkFault {
  std::string name;  ///< as it was given
  Place place;
  double efficiency = 1;
  Seconds latency;
  std::vector<Damage> damages;

  /// "node1/nic0 at 50%", "spine0 dead".
  [[nodiscard]] std::string text() const;
};

[[nodiscard]] std::vector<LinkFault> read_faults(const Topology& topology, const Setting& list);
[[nodiscard]] Topology with_faults(Topology healthy, std::span<const LinkFault> faults);

}  // namespace ringside
