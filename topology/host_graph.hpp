#pragma once

#include <optional>
#include <span>

#include "topology/cluster.hpp"
#include "topology/topology.hpp"

namespace ringside {

/// The shared devices that a host plugs into.
struct HostSockets {
  std::optional<DeviceId> nvswitch;  ///< of an NVLink domain that spans hosts
  std::span<const DeviceId> rails;   ///< one switch for each NIC
};

/// Adds one host's devices and links, its network cables included.
void add_host(Topology::Builder& builder, const Cluster& cluster, int host, const HostSockets& sockets);

}  // namespace ringside
