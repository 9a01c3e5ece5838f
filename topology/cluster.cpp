#include "topology/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "topology/fabric/designs.hpp"
#include "topology/nic_places.hpp"

namespace ringside {
namespace {

constexpr int gpus_per_socket = 4;

void check_gpu_links(const Setting& table, const GpuPreset& host) {
  if (host.intra == Intra::pcie) return;
  const bool amd = host.generation == Generation::cdna;
  const Setting* intra = table.find("intra");
  const Setting& blamed = intra != nullptr ? *intra : table;
  if (host.links == 0 || amd != (host.intra == Intra::xgmi)) {
    const std::string_view own = amd ? "xgmi" : "nvswitch";
    throw InputError{blamed.place, fmt::format(R"({} has no links for intra = "{}"; use "{}")", host.name,
                                               intra_names[host.intra], host.links == 0 ? "pcie" : own)};
  }
  const int meshed =
      host.intra == Intra::nvlink_bridge ? std::min(host.bridge_size, host.gpus_per_node) : host.gpus_per_node;
  const bool cube = host.intra == Intra::nvlink_mesh && meshed == 8;
  if (host.intra != Intra::nvswitch && !cube && table.find("gpu_links") == nullptr && meshed - 1 > host.links) {
    throw InputError{blamed.place,
                     fmt::format("{} has {}, too few to join {} GPUs directly; use fewer GPUs or another intra",
                                 host.name, counted(host.links, "link"), meshed)};
  }
}

void check_domain(const Setting& table, GpuPreset& host) {
  const Setting* domain = table.find("nvlink_domain");
  const bool spans_hosts = host.intra == Intra::nvswitch && host.nvlink_domain % host.gpus_per_node == 0;
  if (spans_hosts) return;
  if (domain != nullptr && host.nvlink_domain != host.gpus_per_node) {
    domain->refuse(host.intra != Intra::nvswitch ? "needs intra = \"nvswitch\"; set that or remove the domain"
                                                 : fmt::format("is {}; give a multiple of the {} on a node",
                                                               host.nvlink_domain, counted(host.gpus_per_node, "GPU")));
  }
  host.nvlink_domain = 0;
}

/// The usual build of each class of host; docs/scenario.md lists them.
int usual_pcie_switches(const Cluster& cluster) {
  const GpuPreset& host = cluster.host;
  const int pairs = divide_up(host.gpus_per_node, 2);
  if (host.c2c_rate > Bandwidth{}) return 0;
  if (host.intra == Intra::pcie || host.intra == Intra::nvlink_bridge) {
    // Generation 3 has too few lanes for more than four cards, and 4 has none left for a data centre's NICs.
    const bool short_of_lanes = host.pcie_gen == 3 || (host.pcie_gen == 4 && host.p2p);
    return host.gpus_per_node > gpus_per_socket && short_of_lanes ? pairs : 0;
  }
  const bool slingshot = cluster.network && cluster.network->kind == NetworkKind::slingshot;
  if (slingshot && host.intra == Intra::nvlink_mesh) return 0;
  return host.pcie_gen < 5 ? pairs : std::clamp(cluster.nics_per_node(), pairs, host.gpus_per_node);
}

void read_nodes(const Setting& table, Cluster& cluster) {
  const int most = most_gpus / std::max(1, cluster.host.gpus_per_node);
  const Setting* names = table.find("hosts");
  if (names != nullptr) cluster.names = HostNames{*names};
  const bool all_named = names != nullptr && table.find("nodes") == nullptr;
  cluster.nodes = all_named ? cluster.names.given() : table.require("nodes", "2").integer(1, most);
  if (cluster.nodes > most) {
    table.refuse(
        fmt::format("has {} hosts, and the limit is {}; give nodes to take the first ones", cluster.nodes, most));
  }
}

void read_nics(const Setting& table, Cluster& cluster, Warnings& warnings) {
  const Setting* network = table.find("network");
  if (network == nullptr) return;
  if (network->find("nic_rate") != nullptr || cluster.nodes > cluster.hosts_per_domain()) {
    cluster.network = read_network(*network, cluster.nodes, cluster.names, warnings);
    return;
  }
  network->allow_only(network_keys);
  if (const Setting* count = network->find("nics_per_node")) cluster.idle_nics = count->integer(1, most_nics_per_node);
}

void read_listed_wiring(const Setting& table, Cluster& cluster, Warnings& warnings) {
  if (const Setting* list = table.find("gpu_links")) cluster.gpu_bonds = read_gpu_bonds(*list, cluster.host);
  const Setting* list = table.find("pcie_links");
  if (list == nullptr) return;
  for (const char* key : {"pcie_switches", "pcie_lanes", "gpus_per_cpu"}) {
    if (const Setting* rival = table.find(key))
      rival->refuse("stands beside pcie_links, which says the same in full; remove one of them");
  }
  PcieTree& tree = cluster.pcie.emplace(read_pcie_tree(*list, cluster.host));
  cluster.pcie_switches = static_cast<int>(tree.switches.size());
  const int nics = cluster.nics_per_node() + cluster.idle_nics;
  const bool has_spare_places = nics < std::ssize(tree.nics);
  if (cluster.network && !tree.nics.empty() && std::ssize(tree.nics) != nics) {
    warnings.add(
        list->place,
        fmt::format("pcie_links has {}, so the network's {} {}", counted(std::ssize(tree.nics), "NIC"), nics,
                    has_spare_places ? "take the places nearest to the GPUs" : "are spread evenly over their places"));
  }
  if (has_spare_places) tree.nics = places_nearest_gpus(tree, nics);
}

Cluster read_cpu_cluster(const Setting& table, Warnings& warnings) {
  // Wide enough for any NIC in use, unless the scenario says otherwise.
  constexpr int usual_pcie_gen = 5;
  Cluster cluster{.host = {.name = "none", .gpus_per_node = 0, .pcie_gen = usual_pcie_gen}};
  read_nodes(table, cluster);
  for (const Setting& entry : table.entries()) {
    if (entry.key == "network") {
      read_nics(table, cluster, warnings);
    } else if (entry.key == "pcie_gen") {
      cluster.host.pcie_gen = entry.integer(oldest_pcie_gen, newest_pcie_gen);
    } else if (entry.key == "cpu") {
      cluster.host.cpu = entry.choice(cpu_names);
    } else if (entry.key != "nodes" && entry.key != "gpu" && entry.key != "hosts") {
      entry.refuse("is about GPUs, and gpu is \"none\"; remove it. job.ranks_per_node gives the processes on a node");
    }
  }
  return cluster;
}

}  // namespace

int Cluster::hosts_per_domain() const { return has_gpus() ? std::max(1, host.nvlink_domain / host.gpus_per_node) : 1; }

int Cluster::cpus_per_node() const {
  if (pcie) return pcie->cpus;
  if (host.gpus_per_cpu > 0) return divide_up(host.gpus_per_node, host.gpus_per_cpu);
  return host.gpus_per_node > gpus_per_socket ? 2 : 1;
}

Cluster read_cluster(const Setting& table, const GpuCatalog& catalog, Warnings& warnings) {
  table.allow_only(cluster_keys);
  const Setting& gpu = table.require("gpu", "\"H100\"");
  if (folded(gpu.text()) == "none") return read_cpu_cluster(table, warnings);

  Cluster cluster{.host = catalog.require(gpu)};
  cluster.host.memory = memory_in_name(gpu.text()).value_or(cluster.host.memory);
  read_host_keys(table, cluster.host);
  read_nodes(table, cluster);
  check_gpu_links(table, cluster.host);
  check_domain(table, cluster.host);
  read_nics(table, cluster, warnings);

  cluster.pcie_switches = usual_pcie_switches(cluster);
  if (const Setting* switches = table.find("pcie_switches")) {
    cluster.pcie_switches = switches->integer(0, cluster.host.gpus_per_node);
    if (cluster.pcie_switches > 0 && cluster.host.c2c_rate > Bandwidth{}) {
      switches->refuse(fmt::format("must be 0, because a {} is joined straight to its CPU", cluster.host.name));
    }
  }
  read_listed_wiring(table, cluster, warnings);
  return cluster;
}

}  // namespace ringside
