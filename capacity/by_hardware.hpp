#pragma once

// A figure of the user's that may differ by GPU or by NIC rate, such as a price.

#include "topology/cluster.hpp"

namespace ringside {

template <class Amount>
struct ByHardware {
  struct Tier {
    Amount amount;
    std::string gpu;  ///< a preset's name; empty where it goes by the rate
    std::optional<Bytes> memory;
    Bandwidth rate;
  };

  Origin origin;
  std::optional<Amount> flat;
  std::vector<Tier> tiers;  ///< in place of a flat figure

  [[nodiscard]] std::optional<Amount> on(const Cluster& cluster) const {
    std::optional<Amount> found = flat;
    for (const Tier& tier : tiers) {
      const bool is_this_gpu =
          tier.gpu == cluster.host.name && tier.memory.value_or(cluster.host.memory) == cluster.host.memory;
      if (tier.gpu.empty() ? cluster.network && tier.rate == cluster.network->nic_rate : is_this_gpu)
        found = tier.amount;
    }
    return found;
  }
};

}  // namespace ringside
