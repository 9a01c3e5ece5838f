#pragma once

// Reads pcie_links and gpu_links, which list a host's wiring in full.

#include "config/setting.hpp"
#include "topology/host_wiring.hpp"

namespace ringside {

[[nodiscard]] PcieTree read_pcie_tree(const Setting& list, const GpuPreset& host);
[[nodiscard]] std::vector<GpuBond> read_gpu_bonds(const Setting& list, const GpuPreset& host);

}  // namespace ringside
