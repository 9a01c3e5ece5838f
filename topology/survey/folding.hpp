#pragma once

// Condenses a fabric for display, by merging the hosts and the switches that are wired alike into one node each.

#include "topology/topology.hpp"

namespace ringside {

/// Hosts or switches that are wired alike, to the same others.
struct Fold {
  std::vector<int> members;  ///< hosts, or the devices that are switches
  int tier = 0;              ///< 0 for hosts; else the hops to the nearest one
  std::string name;          ///< "gpu[01-16]"
};

/// Cables of one rate between two folds.
struct FoldedCables {
  std::size_t lower = 0;
  std::size_t upper = 0;
  Bandwidth rate;  ///< of each, less its fault
  int count = 0;
};

struct FoldedFabric {
  std::vector<Fold> folds;
  std::vector<FoldedCables> cables;
};

/// The hosts and the network, without NVLink.
[[nodiscard]] FoldedFabric fold_fabric(const Topology& topology);

/// For each switch, the hops to the nearest host; 0 where there is no way to one.
[[nodiscard]] std::vector<int> switch_tiers(const Topology& topology);

/// "400 Gb/s", and "63 GB/s".
[[nodiscard]] std::string in_bits(Bandwidth rate);
[[nodiscard]] std::string in_bytes(Bandwidth rate);

}  // namespace ringside
