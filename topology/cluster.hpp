#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/setting.hpp"
#include "topology/gpu_catalog.hpp"
#include "topology/host_wiring.hpp"
#include "topology/network.hpp"

namespace ringside {

inline constexpr int most_gpus = 262'144;

inline constexpr auto cluster_keys = std::to_array<std::string_view>(
    {"nodes", "gpu", "gpus_per_node", "intra", "nvlink_domain", "bridge_size", "pcie_gen", "pcie_lanes",
     "pcie_switches", "p2p", "cpu", "gpus_per_cpu", "network", "hosts", "pcie_links", "gpu_links"});

/// Identical hosts, with every assumption filled in.
struct Cluster {
  int nodes = 1;
  GpuPreset host;         ///< the preset under the scenario's overrides
  int pcie_switches = 0;  ///< per host; with none, GPUs and NICs hang off the CPUs
  std::optional<Network> network;
  HostNames names;
  std::optional<PcieTree> pcie;    ///< empty for the usual build
  std::vector<GpuBond> gpu_bonds;  ///< empty where they follow from `intra`
  int idle_nics = 0;               ///< of a host that needs no network, and whose network has no rate

  [[nodiscard]] bool has_gpus() const { return host.gpus_per_node > 0; }
  [[nodiscard]] int nics_per_node() const { return network ? network->nics_per_node : 0; }
  [[nodiscard]] int hosts_per_domain() const;
  [[nodiscard]] int cpus_per_node() const;
};

[[nodiscard]] Cluster read_cluster(const Setting& table, const GpuCatalog& catalog, Warnings& warnings);

}  // namespace ringside
