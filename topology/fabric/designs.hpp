#pragma once

// The network topologies that a scenario can ask for (fat tree, dragonfly, torus and so on), and a builder for each.

#include <memory>

#include "core/given.hpp"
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

/// A cable from each of `from` to each of `to`.
struct CableList {
  Origin origin;
  NameList from;
  NameList to;
  std::optional<Bandwidth> rate;
  Seconds delay;
  int count = 1;
};

/// A switch of a named tree, with the hosts and switches below it.
struct TreeSwitch {
  std::string name;
  NameList children;
};

/// The switches of a network, as the keys of [cluster.network] give them. Each kind reads only its own.
struct FabricDescription {
  Origin origin;
  FabricKind kind = FabricKind::rail_optimised;
  std::optional<Bandwidth> link_rate;

  std::optional<int> nodes_per_leaf;
  Stated<std::vector<Given<int>>> nodes_per_pod;
  Stated<std::vector<double>> oversubscription;  ///< by tier, from the leaves up
  Stated<std::vector<Given<int>>> spines;

  int nodes_per_switch = 1;
  int switches_per_group = 1;
  int links_between_groups = 1;
  Given<std::vector<int>> dimensions;

  std::vector<NameList> switches;
  Given<std::vector<CableList>> links;
  Given<std::vector<TreeSwitch>> tree;
};

/// A design, and the NICs that it has to join.
struct FabricRequest {
  const FabricDescription& design;
  int nodes = 1;
  int nics_per_node = 1;
  Bandwidth nic_rate;
  Bandwidth link_rate;  ///< of a cable between switches
  bool hashed = false;
  HostNames names;

  /// Refuses a design of more than `most_fabric_cables`.
  void check_cables(double cables) const;
};

[[nodiscard]] constexpr int divide_up(int count, int divisor) { return (count + divisor - 1) / divisor; }

[[nodiscard]] std::shared_ptr<const Fabric> build_fat_tree(const FabricRequest& request, Warnings& warnings);
[[nodiscard]] std::shared_ptr<const Fabric> build_dragonfly(const FabricRequest& request);
/// A hypercube too, which is a torus whose sides are all 2.
[[nodiscard]] std::shared_ptr<const Fabric> build_torus(const FabricRequest& request);
[[nodiscard]] std::shared_ptr<const Fabric> build_listed_fabric(const FabricRequest& request);
[[nodiscard]] std::shared_ptr<const Fabric> build_switch_tree(const FabricRequest& request);

void check_switch_name(const std::string& name, const Origin& origin, const HostNames& hosts);

}  // namespace ringside
