#pragma once

// Reads [gpus.NAME] tables: those that ship with the program, and those of a scenario.

#include <memory>

#include "config/setting.hpp"
#include "topology/gpu_catalog.hpp"

namespace ringside {

/// The built-in presets with those of a scenario's [gpus] table.
[[nodiscard]] std::shared_ptr<const GpuCatalog> read_gpus(const Setting& root);
/// Adds a preset for each entry of a table. An entry that names a known GPU overrides the keys that it gives.
void add_presets(const Setting& table, GpuCatalog& gpus);

/// Reads the keys about the host that both a preset and [cluster] take.
void read_host_keys(const Setting& table, GpuPreset& preset);

}  // namespace ringside
