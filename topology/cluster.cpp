#include "topology/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "topology/fabric/designs.hpp"
#include "topology/nic_places.hpp"

namespace ringside {
namespace {

/// A judgement: servers with more than four GPUs usually have two sockets.
constexpr int gpus_per_socket = 4;

/// The usual build of each class of host; docs/scenario.md lists them.
int usual_pcie_switches(const Cluster& cluster) {
  const GpuPreset& host = cluster.host;
  const int pairs = divide_up(host.gpus_per_node, 2);
  if (host.c2c_rate > Bandwidth{}) return 0;
  if (host.intra == GpuInterconnect::pcie || host.intra == GpuInterconnect::nvlink_bridge) {
    // Generation 3 has too few lanes for more than four cards, and 4 has none left for a data centre's NICs.
    const bool short_of_lanes = host.pcie_gen == 3 || (host.pcie_gen == 4 && host.p2p);
    return host.gpus_per_node > gpus_per_socket && short_of_lanes ? pairs : 0;
  }
  const bool slingshot = cluster.network && cluster.network->kind == NetworkKind::slingshot;
  if (slingshot && host.intra == GpuInterconnect::nvlink_mesh) return 0;
  return host.pcie_gen < 5 ? pairs : std::clamp(cluster.nics_per_node(), pairs, host.gpus_per_node);
}

void place_nics(PcieTree& tree, const Cluster& cluster, const Place& place, Warnings& warnings) {
  const int nics = cluster.nics_per_node() + cluster.idle_nics;
  const bool has_spare_places = nics < std::ssize(tree.nics);
  if (cluster.network && !tree.nics.empty() && std::ssize(tree.nics) != nics) {
    warnings.add(
        place,
        fmt::format("pcie_links has {}, so the network's {} {}", counted(std::ssize(tree.nics), "NIC"), nics,
                    has_spare_places ? "take the places nearest to the GPUs" : "are spread evenly over their places"));
  }
  if (has_spare_places) tree.nics = nic_slots_nearest_gpus(tree, nics);
}

}  // namespace

int Cluster::hosts_per_domain() const { return has_gpus() ? std::max(1, host.nvlink_domain / host.gpus_per_node) : 1; }

int Cluster::cpus_per_node() const {
  if (!has_gpus()) return sockets;
  if (pcie) return pcie->cpus;
  if (host.gpus_per_cpu > 0) return divide_up(host.gpus_per_node, host.gpus_per_cpu);
  return host.gpus_per_node > gpus_per_socket ? 2 : 1;
}

ClusterDescription with_nodes(ClusterDescription description, const Given<int>& nodes) {
  description.hardware.nodes = at_most(nodes, most_gpus / std::max(1, description.hardware.host.gpus_per_node));
  return description;
}

std::vector<ClusterDescription> other_pcie_layouts(const ClusterDescription& description) {
  const Cluster& usual = description.hardware;
  const int gpus = usual.host.gpus_per_node;
  const bool on_pcie = usual.host.intra == GpuInterconnect::pcie || usual.host.intra == GpuInterconnect::nvlink_bridge;
  if (!on_pcie || gpus < 2 || description.pcie_switches) return {};
  std::vector<ClusterDescription> layouts;
  for (const int sockets : usual.host.gpus_per_cpu > 0 ? std::set{usual.cpus_per_node()} : std::set{1, 2}) {
    // No switch, or one for every two or four GPUs.
    for (const int switches : std::set{0, divide_up(gpus, 2), divide_up(gpus, 4)}) {
      const bool is_usual = sockets == usual.cpus_per_node() && switches == usual_pcie_switches(usual);
      // One CPU has lanes for at most four x16 links beside its NICs and disks.
      const bool has_lanes = (switches > 0 ? switches : gpus) <= sockets * gpus_per_socket;
      if (is_usual || !has_lanes || (switches > 0 && switches < sockets)) continue;
      ClusterDescription& layout = layouts.emplace_back(description);
      layout.pcie_switches = switches;
      layout.hardware.host.gpus_per_cpu = divide_up(gpus, sockets);
    }
  }
  return layouts;
}

Cluster build_cluster(const ClusterDescription& description, Warnings& warnings) {
  Cluster cluster = description.hardware;
  if (cluster.network) {
    cluster.network->fabric =
        build_fabric(*cluster.network, description.fabric, cluster.nodes, cluster.names, warnings);
  }
  if (cluster.has_gpus()) cluster.pcie_switches = description.pcie_switches.value_or(usual_pcie_switches(cluster));
  if (cluster.pcie) place_nics(*cluster.pcie, cluster, description.pcie_links, warnings);
  return cluster;
}

}  // namespace ringside
