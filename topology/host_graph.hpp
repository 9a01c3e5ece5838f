#pragma once

// Builds the graph inside a host: GPUs, NVLinks, PCIe switches, CPUs and NICs.

#include <optional>

#include "topology/cluster.hpp"
#include "topology/topology.hpp"

namespace ringside {

/// Adds one host's devices and links, its network cables included. `nvswitch` is that of a domain that spans hosts.
void add_host(Topology::Builder& builder, const Cluster& cluster, int host, std::optional<DeviceId> nvswitch);

}  // namespace ringside
