#include "topology/cluster_graph.hpp"

#include "topology/host_graph.hpp"

namespace ringside {

Topology build_topology(const Cluster& cluster) {
  const auto fabric = cluster.network ? cluster.network->fabric : nullptr;
  Topology::Builder builder{
      fabric ? std::shared_ptr<const Wiring>{fabric, &fabric->wiring()} : std::make_shared<const Wiring>(),
      cluster.hosts_per_domain()};
  add_host(builder, cluster);
  return std::move(builder).finish(
      cluster.nodes, [&](int host, int nic) { return fabric->socket(host, nic); }, cluster.names);
}

}  // namespace ringside
