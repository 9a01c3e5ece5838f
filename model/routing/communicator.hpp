#pragma once

#include <numeric>
#include <vector>

#include "model/schedule/pattern.hpp"

namespace ringside {

/// Ranks on the same GPUs of each of some hosts, numbered host by host. A rank's slot is its place on its host.
struct Communicator {
  std::vector<int> hosts;
  std::vector<int> gpus;

  /// The first GPUs of the first hosts.
  [[nodiscard]] static Communicator packed(int host_count, int gpus_per_host) {
    Communicator communicator{std::vector<int>(host_count), std::vector<int>(gpus_per_host)};
    std::iota(communicator.hosts.begin(), communicator.hosts.end(), 0);
    std::iota(communicator.gpus.begin(), communicator.gpus.end(), 0);
    return communicator;
  }

  [[nodiscard]] int slots() const { return static_cast<int>(gpus.size()); }
  [[nodiscard]] int ranks() const { return static_cast<int>(hosts.size()) * slots(); }
  [[nodiscard]] int host_of(Rank rank) const { return hosts[rank / slots()]; }
  [[nodiscard]] int slot_of(Rank rank) const { return rank % slots(); }
};

}  // namespace ringside
