#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/setting.hpp"
#include "topology/fabric/fabric.hpp"
#include "topology/hardware.hpp"

namespace ringside {

inline constexpr int most_nics_per_node = 64;

inline constexpr auto network_keys = std::to_array<std::string_view>({"kind",
                                                                      "nics_per_node",
                                                                      "nic_rate",
                                                                      "nic_names",
                                                                      "sharp",
                                                                      "topology",
                                                                      "link_rate",
                                                                      "nodes_per_leaf",
                                                                      "nodes_per_pod",
                                                                      "oversubscription",
                                                                      "spines",
                                                                      "nodes_per_switch",
                                                                      "switches_per_group",
                                                                      "links_between_groups",
                                                                      "dimensions",
                                                                      "switches",
                                                                      "links",
                                                                      "routing",
                                                                      "seed",
                                                                      "seeds",
                                                                      "queue_pairs",
                                                                      "tree"});

inline constexpr int most_queue_pairs = 128;

/// ECMP: each queue pair of a connection keeps to the one path that its hash picks.
struct Hashing {
  int seed = 0;
  int seeds = 9;  ///< how many to try, from `seed` on
  int queue_pairs = 1;
};

struct Network {
  NetworkKind kind = NetworkKind::ib;
  int nics_per_node = 1;
  Bandwidth nic_rate;
  std::vector<std::string> nic_names;  ///< as the host calls them; empty where unknown
  bool sharp = false;                  ///< whether the switches can reduce
  std::shared_ptr<const Fabric> fabric;
  std::optional<Hashing> hashing;  ///< empty under adaptive routing
};

[[nodiscard]] Network read_network(const Setting& table, int nodes, const HostNames& names, Warnings& warnings);

/// A latency that a link adds.
[[nodiscard]] Seconds read_delay(const Setting& setting);

}  // namespace ringside
