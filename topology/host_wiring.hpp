#pragma once

// A host's PCIe tree, for a scenario that lists them link by link.

#include <vector>

#include "topology/gpu_catalog.hpp"

namespace ringside {

/// Where a GPU, a NIC or a PCIe switch is plugged in.
struct PcieSlot {
  bool on_cpu = true;
  int parent = 0;  ///< among the CPUs, or else the switches
  Bandwidth rate;
};

/// A host's PCIe tree, where the scenario lists it.
struct PcieTree {
  int cpus = 1;
  std::vector<PcieSlot> gpus;
  std::vector<PcieSlot> nics;  ///< may be fewer or more than the network's
  std::vector<PcieSlot> switches;

  [[nodiscard]] int cpu_above(PcieSlot slot) const {
    while (!slot.on_cpu) slot = switches[slot.parent];
    return slot.parent;
  }
};

}  // namespace ringside
