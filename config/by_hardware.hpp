#pragma once

// Reads a figure that is one value, or a table by GPU or by NIC rate.

#include "capacity/by_hardware.hpp"
#include "config/gpu_presets.hpp"

namespace ringside {

/// `read` takes one value's setting. `root` is the scenario, which may define GPUs.
template <class Read>
[[nodiscard]] auto read_by_hardware(const Setting& given, bool by_gpu, const Setting& root, Read read) {
  ByHardware<decltype(read(given))> figure{given.origin()};
  if (given.kind != Setting::Kind::table) {
    figure.flat = read(given);
    return figure;
  }
  const auto gpus = read_gpus(root);
  for (const Setting& entry : given.entries()) {
    if (!by_gpu) {
      figure.tiers.push_back({.amount = read(entry), .rate = parse_bandwidth(entry.key, entry.place)});
      continue;
    }
    const GpuPreset gpu = gpus->require({entry.key, entry.origin()}).as_named(entry.key);
    figure.tiers.push_back(
        {read(entry), gpu.name, memory_in_name(entry.key) ? std::optional{gpu.memory} : std::nullopt});
  }
  return figure;
}

}  // namespace ringside
