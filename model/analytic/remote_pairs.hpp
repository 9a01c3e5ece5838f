#pragma once

// The link loads of all-to-all traffic between hosts, without routing every pair of ranks.

#include "model/routing/router.hpp"

namespace ringside {

struct RemotePairs {
  std::vector<int> hosts_across_network;  ///< for each host, how many others it reaches over the network
  Chain slowest;
  bool staged = false;
};

/// Gives `add` the load of one block from every rank to every rank of every other host, in time about linear in ranks.
/// Under ECMP, each cable gets its mean load plus normal noise with the variance that random hashing would give.
[[nodiscard]] RemotePairs load_remote_pairs(const Router& router, NicChoice nic, PathSpread spread,
                                            const std::function<void(LinkId, double)>& add);

}  // namespace ringside
