#include "topology/cluster_graph.hpp"

#include "topology/host_graph.hpp"

namespace ringside {

Topology build_topology(const Cluster& cluster) {
  const auto fabric = cluster.network ? cluster.network->fabric : nullptr;
  Topology::Builder builder{
      fabric ? std::shared_ptr<const Wiring>{fabric, &fabric->wiring()} : std::make_shared<const Wiring>(),
      cluster.nodes};
  std::optional<DeviceId> nvswitch;
  const int hosts_per_domain = cluster.hosts_per_domain();
  for (int host = 0; host < cluster.nodes; ++host) {
    if (hosts_per_domain > 1 && host % hosts_per_domain == 0) {
      nvswitch = builder.add({DeviceKind::nvswitch, no_host, host / hosts_per_domain});
    }
    add_host(builder, cluster, host, nvswitch);
  }
  return std::move(builder).finish(cluster.names);
}

}  // namespace ringside
