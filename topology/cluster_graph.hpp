#pragma once

// The graph of a whole cluster. The NVSwitches of a domain are one vertex, since they are non-blocking.

#include "topology/cluster.hpp"
#include "topology/topology.hpp"

namespace ringside {

[[nodiscard]] Topology build_topology(const Cluster& cluster);

}  // namespace ringside
