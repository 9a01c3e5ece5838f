#pragma once

// Reads the table [cluster.network].

#include "config/setting.hpp"
#include "topology/network.hpp"

namespace ringside {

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

[[nodiscard]] Network read_network(const Setting& table, Warnings& warnings);
[[nodiscard]] FabricDescription read_fabric(const Setting& table);

/// A latency that a link adds.
[[nodiscard]] Seconds read_delay(const Setting& setting);

}  // namespace ringside
