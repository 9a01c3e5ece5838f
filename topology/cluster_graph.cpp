#include "topology/cluster_graph.hpp"

#include "topology/host_graph.hpp"

namespace ringside {

Topology build_topology(const Cluster& cluster) {
  Topology::Builder builder;
  std::vector<DeviceId> rails(cluster.nics_per_node());
  for (int rail = 0; rail < std::ssize(rails); ++rail)
    rails[rail] = builder.add({DeviceKind::leaf_switch, no_host, rail});

  HostSockets sockets{.rails = rails};
  const int hosts_per_domain = cluster.hosts_per_domain();
  for (int host = 0; host < cluster.nodes; ++host) {
    if (hosts_per_domain > 1 && host % hosts_per_domain == 0) {
      sockets.nvswitch = builder.add({DeviceKind::nvswitch, no_host, host / hosts_per_domain});
    }
    add_host(builder, cluster, host, sockets);
  }
  if (cluster.network && rails.size() > 1) {
    const DeviceId spine = builder.add({DeviceKind::spine_switch, no_host, 0});
    for (const DeviceId rail : rails)
      builder.connect(rail, spine, LinkClass::uplink, cluster.network->nic_rate * cluster.nodes);
  }
  return std::move(builder).finish();
}

}  // namespace ringside
