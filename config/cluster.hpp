#pragma once

// Reads a scenario's [cluster] and [[fault]] tables.

#include "config/setting.hpp"
#include "topology/cluster.hpp"

namespace ringside {

inline constexpr auto cluster_keys = std::to_array<std::string_view>(
    {"nodes", "gpu", "gpus_per_node", "intra", "nvlink_domain", "bridge_size", "pcie_gen", "pcie_lanes",
     "pcie_switches", "p2p", "cpu", "gpus_per_cpu", "network", "hosts", "pcie_links", "gpu_links", "sockets"});

[[nodiscard]] ClusterDescription read_cluster(const Setting& root, Warnings& warnings);

}  // namespace ringside
