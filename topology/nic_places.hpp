#pragma once

// Tells the compute NICs of a listed PCIe tree from its storage NICs.

#include "topology/host_wiring.hpp"

namespace ringside {

/// Of more places than the network has NICs, those nearest to the GPUs, in their listed order. The others are taken to
/// serve storage.
[[nodiscard]] std::vector<PcieSlot> places_nearest_gpus(const PcieTree& tree, std::size_t nics);

}  // namespace ringside
