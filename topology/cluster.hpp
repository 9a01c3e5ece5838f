#pragma once

// A cluster's hardware: as the scenario describes it, and with all defaults filled in.

#include <optional>
#include <vector>

#include "core/given.hpp"
#include "topology/fault.hpp"
#include "topology/gpu_catalog.hpp"
#include "topology/host_wiring.hpp"
#include "topology/network.hpp"

namespace ringside {

inline constexpr int most_gpus = 262'144;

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
  int sockets = 2;                 ///< of a host without GPUs; most HPC hosts have two

  [[nodiscard]] bool has_gpus() const { return host.gpus_per_node > 0; }
  [[nodiscard]] int nics_per_node() const { return network ? network->nics_per_node : 0; }
  [[nodiscard]] int hosts_per_domain() const;
  [[nodiscard]] int cpus_per_node() const;
};

/// A cluster before anything is derived from it. A what-if is an edited copy.
struct ClusterDescription {
  Cluster hardware;  ///< without its fabric and PCIe switches, and with every NIC place of a listed PCIe tree
  FabricDescription fabric;
  std::optional<int> pcie_switches;  ///< empty for the usual build
  std::vector<FaultDescription> faults;
  std::shared_ptr<const GpuCatalog> presets;  ///< by which the GPUs that logs name are known

  // Where some keys stand, for later messages.
  Place gpu_place;
  Place nodes_place;
  Place network_place;
  Place pcie_links;
  std::optional<Place> bridge_size;
};

/// Refuses more than `most_gpus`.
[[nodiscard]] ClusterDescription with_nodes(ClusterDescription description, const Given<int>& nodes);

/// Other ways in which servers with these GPUs on PCIe are built. Empty where the description says how this one is.
[[nodiscard]] std::vector<ClusterDescription> other_pcie_layouts(const ClusterDescription& description);

[[nodiscard]] Cluster build_cluster(const ClusterDescription& description, Warnings& warnings);

}  // namespace ringside
