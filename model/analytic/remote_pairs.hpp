#pragma once

#include "model/routing/router.hpp"

namespace ringside {

struct RemotePairs {
  std::vector<int> hosts_across_network;  ///< seen from each of the communicator's
  Chain slowest;
  bool staged = false;
};

/// Gives `add` the load of one block from every rank to every rank of every other host, in time about linear in ranks.
/// Under hashing, each cable gets its even share plus a draw of the scatter that so many hashed paths have.
[[nodiscard]] RemotePairs load_remote_pairs(const Router& router, NicChoice nic, Spread spread,
                                            const std::function<void(LinkId, double)>& add);

}  // namespace ringside
