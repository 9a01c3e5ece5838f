#pragma once

// A cluster's inter-node network: its NICs, its fabric of switches and its routing mode.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "topology/fabric/designs.hpp"
#include "topology/hardware.hpp"

namespace ringside {

inline constexpr int most_nics_per_node = 64;

inline constexpr int most_queue_pairs = 128;

/// ECMP: each queue pair of a connection keeps to the one path that its hash picks.
struct EcmpHashing {
  int seed = 0;
  int seeds = 9;  ///< how many to try, from `seed` on; a judgement: odd, to have a median, and few, for speed
  int queue_pairs = 1;
};

struct Network {
  NetworkKind kind = NetworkKind::ib;
  int nics_per_node = 1;
  Bandwidth nic_rate;
  std::vector<std::string> nic_names;    ///< as the host calls them; empty where unknown
  bool sharp = false;                    ///< whether the switches can reduce
  std::shared_ptr<const Fabric> fabric;  ///< null in a description
  std::optional<EcmpHashing> hashing;    ///< empty under adaptive routing
};

[[nodiscard]] std::shared_ptr<const Fabric> build_fabric(const Network& network, const FabricDescription& design,
                                                         int nodes, const HostNames& names, Warnings& warnings);

}  // namespace ringside
