#pragma once

// Tells the compute NICs of a listed PCIe tree from its storage NICs.

#include "topology/host_wiring.hpp"

namespace ringside {

/// Where the tree lists more than `nics` NICs, picks those nearest to the GPUs, in their listed order.
[[nodiscard]] std::vector<PcieSlot> nic_slots_nearest_gpus(const PcieTree& tree, std::size_t nics);

}  // namespace ringside
