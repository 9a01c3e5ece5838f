#pragma once

// Builds the graph inside a host: GPUs, NVLinks, PCIe switches, CPUs and NICs.

#include "topology/cluster.hpp"
#include "topology/topology.hpp"

namespace ringside {

/// Adds a host's devices and links, its network cables included.
void add_host(Topology::Builder& builder, const Cluster& cluster);

}  // namespace ringside
