#include "config/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/gpu_presets.hpp"
#include "config/host_wiring.hpp"
#include "config/network.hpp"

namespace ringside {
namespace {

constexpr double least_live_efficiency = 1e-6;
constexpr int most_sockets = 16;

void check_gpu_links(const Setting& table, const GpuPreset& host) {
  if (host.intra == GpuInterconnect::pcie) return;
  const bool amd = host.generation == Generation::cdna;
  const Setting* intra = table.find("intra");
  const Setting& blamed = intra != nullptr ? *intra : table;
  if (host.links == 0 || amd != (host.intra == GpuInterconnect::xgmi)) {
    const std::string_view own = amd ? "xgmi" : "nvswitch";
    throw InputError{blamed.place, fmt::format(R"({} has no links for intra = "{}"; use "{}")", host.name,
                                               intra_names[host.intra], host.links == 0 ? "pcie" : own)};
  }
  const int meshed = host.intra == GpuInterconnect::nvlink_bridge ? std::min(host.bridge_size, host.gpus_per_node)
                                                                  : host.gpus_per_node;
  const bool cube = host.intra == GpuInterconnect::nvlink_mesh && meshed == 8;
  if (host.intra != GpuInterconnect::nvswitch && !cube && table.find("gpu_links") == nullptr &&
      meshed - 1 > host.links) {
    throw InputError{blamed.place,
                     fmt::format("{} has {}, too few to join {} GPUs directly; use fewer GPUs or another intra",
                                 host.name, counted(host.links, "link"), meshed)};
  }
}

void check_domain(const Setting& table, GpuPreset& host) {
  const Setting* domain = table.find("nvlink_domain");
  const bool spans_hosts = host.intra == GpuInterconnect::nvswitch && host.nvlink_domain % host.gpus_per_node == 0;
  if (spans_hosts) return;
  if (domain != nullptr && host.nvlink_domain != host.gpus_per_node) {
    domain->refuse(host.intra != GpuInterconnect::nvswitch
                       ? "needs intra = \"nvswitch\"; set that or remove the domain"
                       : fmt::format("is {}; give a multiple of the {} on a node", host.nvlink_domain,
                                     counted(host.gpus_per_node, "GPU")));
  }
  host.nvlink_domain = 0;
}

void read_nodes(const Setting& table, Cluster& cluster) {
  const int most = most_gpus / std::max(1, cluster.host.gpus_per_node);
  const Setting* names = table.find("hosts");
  if (names != nullptr) cluster.names = HostNames{names->names()};
  const bool all_named = names != nullptr && table.find("nodes") == nullptr;
  cluster.nodes = all_named ? cluster.names.given() : table.require("nodes", "2").integer(1, most);
  if (cluster.nodes > most) {
    table.refuse(
        fmt::format("has {} hosts, and the limit is {}; give nodes to take the first ones", cluster.nodes, most));
  }
}

void read_nics(const Setting& table, ClusterDescription& description, Warnings& warnings) {
  Cluster& cluster = description.hardware;
  const Setting* network = table.find("network");
  if (network == nullptr) return;
  if (network->find("nic_rate") != nullptr || cluster.nodes > cluster.hosts_per_domain()) {
    cluster.network = read_network(*network, warnings);
    description.fabric = read_fabric(*network);
    return;
  }
  network->allow_only(network_keys);
  if (const Setting* count = network->find("nics_per_node")) cluster.idle_nics = count->integer(1, most_nics_per_node);
}

void read_cpu_hosts(const Setting& table, ClusterDescription& description, Warnings& warnings) {
  // A judgement: by default, PCIe should not limit a 400 Gb/s NIC.
  constexpr int usual_pcie_gen = 5;
  Cluster& cluster = description.hardware;
  cluster.host = {.name = "none", .gpus_per_node = 0, .pcie_gen = usual_pcie_gen};
  read_nodes(table, cluster);
  for (const Setting& entry : table.entries()) {
    if (entry.key == "network") {
      read_nics(table, description, warnings);
    } else if (entry.key == "pcie_gen") {
      cluster.host.pcie_gen = entry.integer(oldest_pcie_gen, newest_pcie_gen);
    } else if (entry.key == "sockets") {
      cluster.sockets = entry.integer(1, most_sockets);
    } else if (entry.key == "cpu") {
      cluster.host.cpu = entry.choice(cpu_names);
    } else if (entry.key != "nodes" && entry.key != "gpu" && entry.key != "hosts") {
      entry.refuse("is about GPUs, and gpu is \"none\"; remove it. job.ranks_per_node gives the processes on a node");
    }
  }
}

void read_pcie_layout(const Setting& table, ClusterDescription& description) {
  Cluster& cluster = description.hardware;
  if (const Setting* switches = table.find("pcie_switches")) {
    description.pcie_switches = switches->integer(0, cluster.host.gpus_per_node);
    if (description.pcie_switches > 0 && cluster.host.c2c_rate > Bandwidth{})
      switches->refuse(fmt::format("must be 0, because a {} is joined straight to its CPU", cluster.host.name));
  }
  const Setting* list = table.find("pcie_links");
  if (list == nullptr) return;
  for (const char* key : {"pcie_switches", "pcie_lanes", "gpus_per_cpu"}) {
    if (const Setting* rival = table.find(key))
      rival->refuse("stands beside pcie_links, which says the same in full; remove one of them");
  }
  description.pcie_switches =
      static_cast<int>(cluster.pcie.emplace(read_pcie_tree(*list, cluster.host)).switches.size());
  description.pcie_links = list->place;
}

void read_gpu_hosts(const Setting& table, const Setting& gpu, ClusterDescription& description, Warnings& warnings) {
  GpuPreset& host = description.hardware.host;
  if (const Setting* key = table.find("sockets"))
    key->refuse("is for hosts without GPUs; give gpus_per_cpu, the GPUs under each socket");
  host = description.presets->require(gpu.text_value()).as_named(gpu.text());
  read_host_keys(table, host);
  read_nodes(table, description.hardware);
  check_gpu_links(table, host);
  check_domain(table, host);
  read_nics(table, description, warnings);
  if (const Setting* key = table.find("bridge_size")) description.bridge_size = key->place;
  if (host.intra == GpuInterconnect::xgmi) {
    std::ranges::copy_if(host.bonds, std::back_inserter(description.hardware.gpu_bonds),
                         [&](const GpuBond& bond) { return bond.peer < host.gpus_per_node; });
  }
  if (const Setting* list = table.find("gpu_links")) description.hardware.gpu_bonds = read_gpu_bonds(*list, host);
  read_pcie_layout(table, description);
}

void read_effects(const Setting& table, FaultDescription& fault) {
  const Setting* latency = table.find("latency");
  if (latency != nullptr) fault.latency = read_delay(*latency);
  if (latency != nullptr && table.find("efficiency") == nullptr) return;
  const Setting& efficiency = table.require("efficiency", "0.5 (0 is dead), or latency = \"10 us\"");
  fault.efficiency = efficiency.real(0, 1);
  if (fault.efficiency > 0 && fault.efficiency < least_live_efficiency)
    efficiency.refuse(fmt::format("is too small; give 0 for a dead part, or at least {:g}", least_live_efficiency));
}

FaultDescription read_fault(const Setting& table) {
  table.allow_only({"link", "device", "efficiency", "latency"});
  const Setting* device = table.find("device");
  if (device != nullptr && table.find("link") != nullptr)
    device->refuse("stands beside link; give each a [[fault]] of its own");
  const Setting& target = device != nullptr ? *device : table.require("link", "\"node0/nic0\"");
  FaultDescription fault{target.text_value(), device != nullptr};
  read_effects(table, fault);
  return fault;
}

}  // namespace

ClusterDescription read_cluster(const Setting& root, Warnings& warnings) {
  const Setting& table = root.table_or_empty("cluster");
  ClusterDescription description{.presets = read_gpus(root)};
  table.allow_only(cluster_keys);
  const auto place_of = [&](const char* key) {
    return table.find(key) != nullptr ? table.find(key)->place : table.place;
  };
  description.nodes_place = place_of("nodes");
  description.network_place = place_of("network");
  const Setting& gpu = table.require("gpu", "\"H100\"");
  description.gpu_place = gpu.place;
  if (normalized_name(gpu.text()) == "none") {
    read_cpu_hosts(table, description, warnings);
  } else {
    read_gpu_hosts(table, gpu, description, warnings);
  }
  if (const Setting* list = root.find("fault")) {
    for (const Setting& fault : list->items()) description.faults.push_back(read_fault(fault));
  }
  return description;
}

}  // namespace ringside
