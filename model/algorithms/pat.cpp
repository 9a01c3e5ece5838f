// PAT (parallel aggregated trees): ceil(log2 n) pipelined rounds that together move S(n-1)/n.

#include <algorithm>

#include "model/algorithms/builders.hpp"

namespace ringside {

void add_bruck_rounds(Schedule& schedule, Dependency dependency) {
  const int ranks = schedule.ranks;
  const bool scatters = reduces(schedule.collective);
  std::vector<int> distances = doubling_distances(ranks);
  if (!scatters) std::ranges::reverse(distances);
  for (const int distance : distances) {
    // Gathering, a rank holds every (2 x distance)-th share from its own on, and passes on those that its peer lacks.
    const int count = (ranks + distance - 1) / (2 * distance);
    const auto send = [=](Rank rank) {
      const Rank peer = (rank + distance) % ranks;
      const Blocks blocks{.first = peer, .count = count, .stride = 2 * distance};
      return scatters ? Exchange::Send{rank, peer, blocks} : Exchange::Send{peer, rank, blocks};
    };
    schedule.add_phase(dependency).add(Exchange{ranks, send, scatters});
  }
}

void build_pat(Schedule& schedule, const Layout& /*layout*/) {
  schedule.kernel_passes = 1;
  add_bruck_rounds(schedule, Dependency::pipelined);
}

}  // namespace ringside
