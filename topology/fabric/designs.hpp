#pragma once

#include <memory>

#include "core/setting.hpp"
#include "topology/fabric/fabric.hpp"

namespace ringside {

inline constexpr int most_fabric_cables = 2'000'000;
/// Routes are searched, and each switch remembers its distance to all others.
inline constexpr std::size_t most_listed_switches = 8192;

enum class FabricKind : std::uint8_t {
  rail_optimised,
  top_of_rack,
  rail_only,
  dragonfly,
  hypercube,
  torus,
  listed,
  tree
};
inline constexpr Names<FabricKind, 8> fabric_names{
    "topology", {"rail-optimised", "top-of-rack", "rail-only", "dragonfly", "hypercube", "torus", "explicit", "tree"}};

/// What a [cluster.network] table asks a fabric to join.
struct FabricRequest {
  const Setting& table;
  FabricKind kind = FabricKind::rail_optimised;
  int nodes = 1;
  int nics_per_node = 1;
  Bandwidth nic_rate;
  Bandwidth link_rate;  ///< of a cable between switches
  bool hashed = false;
  HostNames names;

  [[nodiscard]] int count(std::string_view key, int usual, int most) const {
    const Setting* setting = table.find(key);
    return setting != nullptr ? setting->integer(1, most) : usual;
  }
  /// Refuses a design of more than `most_fabric_cables`.
  void check_cables(double cables) const;
};

[[nodiscard]] constexpr int divide_up(int count, int divisor) { return (count + divisor - 1) / divisor; }

[[nodiscard]] std::shared_ptr<const Fabric> read_fat_tree(const FabricRequest& request, Warnings& warnings);
[[nodiscard]] std::shared_ptr<const Fabric> read_dragonfly(const FabricRequest& request);
/// A hypercube too, which is a torus whose sides are all 2.
[[nodiscard]] std::shared_ptr<const Fabric> read_torus(const FabricRequest& request);
[[nodiscard]] std::shared_ptr<const Fabric> read_listed_fabric(const FabricRequest& request);
[[nodiscard]] std::shared_ptr<const Fabric> read_switch_tree(const FabricRequest& request);

/// An oversubscription: 2, or "2:1".
[[nodiscard]] double read_ratio(const Setting& setting);
void check_switch_name(const std::string& name, const Setting& origin, const HostNames& hosts);

}  // namespace ringside
