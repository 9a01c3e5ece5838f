// Bruck's all-to-all: in round k, a rank sends to the one 2^k ahead all blocks whose distance to travel has bit k set.
// That takes ceil(log2 n) messages in place of n - 1, and moves each block about log2(n) / 2 times.

#include <algorithm>

#include "model/algorithms/builders.hpp"

namespace ringside {

void build_bruck(Schedule& schedule, const Layout& /*layout*/) {
  const int ranks = schedule.ranks;
  schedule.reorders_at_end = true;
  for (const int distance : doubling_distances(ranks)) {
    const int count = ranks / (2 * distance) * distance + std::max(0, ranks % (2 * distance) - distance);
    // A block that travels i ranks in all stays in the i-th share after its holder's own.
    const auto send = [=](Rank rank) {
      const Rank peer = (rank + distance) % ranks;
      return Exchange::Send{
          rank, peer, {.first = peer, .count = count, .stride = 2 * distance, .run = distance}, peer + distance};
    };
    schedule.add_phase(Dependency::barrier).add(Exchange{ranks, send, false});
  }
}

}  // namespace ringside
