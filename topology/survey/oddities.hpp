#pragma once

#include "topology/cluster.hpp"
#include "topology/topology.hpp"

namespace ringside {

/// Something in a cluster's build that is worth a second look.
struct Oddity {
  std::string kind;
  std::string text;
};

[[nodiscard]] std::vector<Oddity> find_oddities(const Cluster& cluster, const Topology& topology);

/// The sets of hosts that the network joins; none without a network.
[[nodiscard]] std::vector<std::vector<int>> connected_hosts(const Cluster& cluster, const Topology& topology);

}  // namespace ringside
