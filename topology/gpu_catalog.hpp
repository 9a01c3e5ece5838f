#pragma once

// The GPU presets, and their lookup by the names that people and nvidia-smi use.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/given.hpp"
#include "topology/hardware.hpp"

namespace ringside {

inline constexpr int most_gpus_per_node = 64;
inline constexpr int largest_nvlink_domain = 1024;

/// Bonded NVLinks or xGMI links.
struct GpuBond {
  int gpu = 0;
  std::optional<int> peer;  ///< empty for the NVSwitch
  int links = 1;

  auto operator<=>(const GpuBond&) const = default;
};

/// The figures in which a GPU differs from its preset when its name has a certain word, such as "40GB".
struct GpuEdition {
  std::string word;
  std::optional<Bytes> memory;
  std::optional<Bandwidth> memory_bandwidth;
  std::optional<FlopRate> peak;
  std::optional<FlopRate> fp8_peak;
};

/// A GPU model, and the host that it usually comes in.
struct GpuPreset {
  std::string name;
  std::vector<std::string> aliases;
  Generation generation = Generation::volta;
  Bandwidth memory_bandwidth;
  GpuInterconnect intra = GpuInterconnect::pcie;
  int gpus_per_node = 1;
  int links = 0;  ///< NVLinks or xGMI links
  Bandwidth link_rate;
  int bridge_size = 2;    ///< GPUs under one NVLink bridge
  int nvlink_domain = 0;  ///< GPUs that share NVLink across hosts; 0 where it ends at the host
  int pcie_gen = oldest_pcie_gen;
  int pcie_lanes = full_pcie_width;
  bool p2p = true;  ///< over PCIe
  CpuVendor cpu = CpuVendor::intel;
  Bandwidth c2c_rate;    ///< to a Grace CPU; 0 where the GPU is on PCIe
  int gpus_per_cpu = 0;  ///< 0 for the usual one or two sockets
  bool measured = false;
  Bytes memory;       ///< 0 where it is not known
  FlopRate peak;      ///< of dense 16-bit tensor arithmetic; 0 where it is not known
  FlopRate fp8_peak;  ///< 0 without FP8
  FlopRate fp4_peak;
  bool ultra = false;  ///< Blackwell Ultra or later: more power, and twice the units for attention's exponentials
  std::vector<GpuEdition> editions;
  std::vector<GpuBond> bonds;  ///< of the usual host, where they are no plain mesh
  std::string source;          ///< of the figures

  /// With the figures of the edition, and the memory, that a name such as "A100-SXM4-40GB" states.
  [[nodiscard]] GpuPreset as_named(std::string_view full_name) const;
};

class GpuCatalog {
 public:
  /// Adds a preset, or puts it in the place of one of these.
  void put(GpuPreset preset, const GpuPreset* replaced);

  /// Matches names as people and nvidia-smi write them: "h100", "NVIDIA H100 80GB HBM3".
  [[nodiscard]] const GpuPreset* find(std::string_view name) const;
  [[nodiscard]] const GpuPreset& require(const TextValue& name) const;
  /// As `find`, but "V100-SXM3" is not taken for "V100-SXM".
  [[nodiscard]] const GpuPreset* find_exactly(std::string_view name) const;
  [[nodiscard]] const std::vector<GpuPreset>& presets() const { return presets_; }

 private:
  [[nodiscard]] const GpuPreset* find_model(const std::string& model) const;

  std::vector<GpuPreset> presets_;
  std::map<std::string, std::size_t> index_by_model_;
};

/// The memory that a name such as "A100-SXM4-40GB" states.
[[nodiscard]] std::optional<Bytes> memory_in_name(std::string_view name);

/// False for a name of only vendors, sizes and the like.
[[nodiscard]] bool names_a_model(std::string_view name);

}  // namespace ringside
