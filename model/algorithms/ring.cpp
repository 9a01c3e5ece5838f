// Ring: each channel visits all GPUs of an island, then leaves it once. All-reduce is a reduce-scatter and an
// all-gather, 2(n-1) steps of S/n; broadcast and reduce pipeline S along the ring, cut open at the root.

#include <algorithm>

#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

std::vector<Rank> ring_order(const Layout& layout, int channel) {
  std::vector<Rank> ring;
  ring.reserve(layout.ranks());
  for (int index = 0; index < layout.island_count(); ++index) {
    const Island& island = layout.islands[index];
    for (const int place : layout.local_order(island, channel)) ring.push_back(island.first + place);
    // Every other island runs backwards, so a ring that leaves by another NIC than it entered stays on its rails.
    if (index % 2 == 1 && layout.ring_exit == NicChoice::own) std::reverse(ring.end() - island.size, ring.end());
  }
  return ring;
}

void add_chains(Schedule& schedule, const Layout& layout) {
  const bool to_root = reduces(schedule.collective);
  Phase& phase = schedule.add_phase();
  for (int channel = 0; channel < schedule.stripes; ++channel) {
    std::vector<Rank> ring = ring_order(layout, channel);
    if (to_root) std::ranges::reverse(ring);
    std::ranges::rotate(ring, std::ranges::find(ring, 0));
    auto chain = std::make_shared<Tree>(0);
    chain->reserve(schedule.ranks);
    for (int place = 1; place < schedule.ranks; ++place) chain->add(ring[place], place - 1);
    phase.add(TreePass{std::move(chain), {.stripe = channel}, to_root, layout.ring_exit});
  }
  schedule.kernel_passes = 1;
}

}  // namespace

void build_ring(Schedule& schedule, const Layout& layout) {
  if (is_rooted(schedule.collective)) {
    add_chains(schedule, layout);
    return;
  }
  const bool both = schedule.collective == Collective::all_reduce;
  schedule.shares = schedule.ranks;
  // A kernel handles one block more than it sends: the last one to arrive.
  schedule.kernel_passes = both ? 2 - 1.0 / schedule.ranks : 1;
  schedule.phases.resize(both ? 2 : 1);
  for (int channel = 0; channel < schedule.stripes; ++channel) {
    const auto order = std::make_shared<const std::vector<Rank>>(ring_order(layout, channel));
    schedule.phases.front().add(RingPass{order, channel, reduces(schedule.collective), layout.ring_exit});
    if (both) schedule.phases.back().add(RingPass{order, channel, false, layout.ring_exit});
  }
}

}  // namespace ringside
