#pragma once

// One small network of each topology, for tests that must hold on all of them.

#include <array>
#include <string>

namespace ringside {

/// Keys of [cluster.network] for up to 48 nodes, with a cable and a switch that traffic can do without.
struct SampleFabric {
  const char* keys;
  const char* spare_link;
  const char* spare_switch;
};

inline constexpr auto sample_fabrics = std::to_array<SampleFabric>({
    {"nodes_per_leaf = 4\noversubscription = 2\n", "leaf0-spine1", "spine0"},
    {"nodes_per_leaf = 2\nnodes_per_pod = [4, 12]\noversubscription = [1, 2, '3:2']\nspines = [2, 1]\n", "leaf1-spine0",
     "spine1"},
    {"topology = 'top-of-rack'\nnodes_per_leaf = 3\nspines = 2\n", "leaf0-spine1", "spine0"},
    {"topology = 'rail-only'\nnodes_per_leaf = 4\nnodes_per_pod = 8\n", "leaf0-spine1", "spine0"},
    {"topology = 'dragonfly'\nnodes_per_switch = 2\nswitches_per_group = 3\nlinks_between_groups = 4\n",
     "switch0-switch1", nullptr},
    {"topology = 'hypercube'\n", "switch0-switch1", nullptr},
    {"topology = 'torus'\ndimensions = [4, 3, 2, 2]\n", "switch0-switch1", nullptr},
});

[[nodiscard]] inline std::string fault(const std::string& link, const std::string& effect = "efficiency = 0") {
  return "[[fault]]\nlink = '" + link + "'\n" + effect + "\n";
}

}  // namespace ringside
