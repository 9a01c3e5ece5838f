#include "model/nccl/ring_search.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/nccl/ring_packer.hpp"

namespace ringside {
namespace {

/// As in NCCL's src/graph/search.cc, a lower rate is tried only while it is at least about half of the best so far.
constexpr double least_rate_kept = 0.49;
/// NCCL's last resort is one ring in rank order at this rate.
constexpr Bandwidth last_resort_rate = gigabytes_per_second(0.1);

Bandwidth total_rate(const RingSet& rings) { return rings.rate * static_cast<double>(rings.orders.size()); }

bool carries_more(const RingSet& a, const RingSet& b) {
  return total_rate(a) > total_rate(b) * (1 + RingPacker::rounding);
}

/// The heads through whose NICs no ring enters.
std::size_t idle_heads(const Router& router, const RingQuery& query, const RingSet& rings) {
  if (!query.crosses_network) return 0;
  const Island& island = query.island;
  const auto head = [&](int member) {
    const int slot = router.communicator().slot_of(island.first + member);
    return member - slot + router.nics(island.first + member).head_of(slot);
  };
  std::set<int> idle;
  for (int member = 0; member < island.size; ++member) idle.insert(head(member));
  for (const std::vector<int>& order : rings.orders) idle.erase(head(order.front()));
  return idle.size();
}

RingSet best_rings(const Router& router, const RingQuery& query, const RingPacker& packer,
                   const LinkAssumptions& assumptions, PathType worst_local) {
  const Bandwidth enough = query.island.size > 1 ? assumptions.all_gpu_links() : Bandwidth{HUGE_VAL};
  RingSet best;
  for (const double gigabytes : assumptions.ladder(query.crosses_network)) {
    const Bandwidth rate = gigabytes_per_second(gigabytes);
    if (rate < best.rate * least_rate_kept) break;
    if (total_rate(best) >= enough && idle_heads(router, query, best) == 0) break;
    // Of two sets that carry the same, the one that leaves fewer NICs idle is better.
    const std::size_t idle = idle_heads(router, query, best);
    const double margin = idle > 0 ? -RingPacker::rounding : RingPacker::rounding;
    const int to_beat = static_cast<int>(total_rate(best) / rate + margin);
    RingSet rings{packer.pack(rate, worst_local, to_beat), rate};
    // Before 2.20, NCCL finds no rings that carry more than the GPU's NVLinks do.
    while (!assumptions.version().since(20) && total_rate(rings) > enough * (1 + RingPacker::rounding))
      rings.orders.pop_back();
    if (carries_more(rings, best) || (!carries_more(best, rings) && idle_heads(router, query, rings) < idle))
      best = std::move(rings);
  }
  return best;
}

/// The types of path between the island's GPUs, best first.
std::set<PathType> local_types(const Router& router, const Island& island) {
  std::set<PathType> types;
  Route route;
  const int sample =
      std::min(island.size, router.communicator().slots_of(router.communicator().index_of(island.first)) + 1);
  for (Rank from = island.first; from < island.first + sample; ++from) {
    for (Rank to = from + 1; to < island.first + sample; ++to) {
      router.trace({from}, {to}, NicChoice::own, route);
      if (route.transport != Transport::network) types.insert(route.type);
    }
  }
  return types.empty() ? std::set{PathType::loc} : types;
}

RingSet search_with_exit(const Router& router, const LinkAssumptions& assumptions, const RingQuery& query,
                         RingPacker::Exit exit) {
  const RingPacker packer{router, assumptions, query.island, exit};
  for (const PathType worst_local : local_types(router, query.island)) {
    RingSet rings = best_rings(router, query, packer, assumptions, worst_local);
    rings.exit = RingPacker::nic_choice(exit);
    if (!rings.orders.empty()) return rings;
  }
  return {};
}

}  // namespace

RingSet search_rings(const Router& router, const LinkAssumptions& assumptions, const RingQuery& query) {
  using enum RingPacker::Exit;
  const auto search = [&](RingPacker::Exit exit) { return search_with_exit(router, assumptions, query, exit); };
  RingSet rings;
  if (!query.crosses_network) {
    rings = search(none);
  } else {
    if (query.cross_nic != CrossNic::freely) rings = search(near_same_nic);
    if (query.cross_nic != CrossNic::never) {
      if (RingSet crossing = search(near_any_nic); carries_more(crossing, rings)) rings = std::move(crossing);
    }
    if (rings.orders.empty()) rings = search(relay_to_same_nic);
    if (rings.orders.empty()) rings = search(anywhere);
  }
  if (!rings.orders.empty()) return rings;
  return {{indices_below(query.island.size)}, last_resort_rate};
}

}  // namespace ringside
