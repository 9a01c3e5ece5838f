// Binomial tree: in each of ceil(log2 n) rounds, every rank that has the data passes it to one that has not. Reduce and
// gather run the rounds backwards, and all-reduce goes up a tree and down again.

#include <algorithm>

#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

void add_rounds(Schedule& schedule, bool to_root) {
  const int ranks = schedule.ranks;
  const bool whole_buffer = !splits_by_rank(schedule.collective);
  std::vector<int> distances = doubling_distances(ranks);
  if (!to_root) std::ranges::reverse(distances);
  for (const int distance : distances) {
    const auto send = [=](int index) {
      const Rank parent = 2 * distance * index;
      const Rank child = parent + distance;
      const Blocks blocks =
          whole_buffer ? Blocks{} : Blocks{.first = child, .count = std::min(distance, ranks - child)};
      return to_root ? Exchange::Send{child, parent, blocks} : Exchange::Send{parent, child, blocks};
    };
    const int pairs = (ranks + distance - 1) / (2 * distance);
    schedule.add_phase(Dependency::barrier).add(Exchange{pairs, send, to_root && whole_buffer});
  }
}

/// As in Open MPI, whose broadcast, unlike its reduce, reaches its near ranks first.
void add_broadcast(Schedule& schedule) {
  for (const int distance : doubling_distances(schedule.ranks)) {
    const auto send = [=](Rank rank) { return Exchange::Send{rank, rank + distance}; };
    schedule.add_phase(Dependency::barrier).add(Exchange{std::min(distance, schedule.ranks - distance), send, false});
  }
}

}  // namespace

void build_binomial(Schedule& schedule, const Layout& /*layout*/) {
  const Collective collective = schedule.collective;
  if (collective == Collective::broadcast) {
    add_broadcast(schedule);
    return;
  }
  if (collective != Collective::scatter) add_rounds(schedule, true);
  if (collective != Collective::reduce && collective != Collective::gather) add_rounds(schedule, false);
}

}  // namespace ringside
