#pragma once

// What dead links, and gaps in the fabric, mean for the hosts of one communicator.

#include <map>
#include <set>

#include "model/routing/host_routes.hpp"
#include "topology/fabric/routes.hpp"

namespace ringside {

struct Outages {
  std::map<int, HostOutage> losses;  ///< by host
  /// The fabric does not join all rails, so traffic has to change rail inside a host. A NIC that one host loses is
  /// then lost to all.
  bool rails_apart = false;
  std::set<int> off_the_network;  ///< hosts
  std::set<std::pair<int, int>>
      cut_off_from_memory;  ///< (host, GPU or socket) without a way to all of the host's memory
};

/// `fabric` is null where the communicator needs no network. The NICs of a rail that count as live are those in the
/// part of the fabric that holds most of them.
[[nodiscard]] Outages find_outages(const Topology& topology, const FabricRoutes* fabric, std::span<const int> hosts,
                                   const TransportRules& rules);

}  // namespace ringside
