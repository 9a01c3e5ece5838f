#pragma once

// Finds likely mistakes in how a cluster is built: narrow PCIe links, far NICs, slow cables, NICs on the wrong rail,
// oversubscription, and a partitioned network.

#include "topology/cluster.hpp"
#include "topology/topology.hpp"

namespace ringside {

struct Oddity {
  std::string kind;
  std::string text;
};

[[nodiscard]] std::vector<Oddity> find_oddities(const Cluster& cluster, const Topology& topology);

/// The connected components of the network, as sets of hosts; none without a network.
[[nodiscard]] std::vector<std::vector<int>> connected_hosts(const Cluster& cluster, const Topology& topology);

}  // namespace ringside
