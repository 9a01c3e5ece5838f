#pragma once

#include "diagnose/blame.hpp"

namespace ringside {

/// Reads the lines "SwitchName=s0 Nodes=a[1-8]" of Slurm's topology.conf, or of 'scontrol show topology'. Blocks count
/// as switches.
[[nodiscard]] Leaves read_leaves(const std::string& file);

}  // namespace ringside
