#include "model/nccl/ring_search.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "model/nccl/ring_packer.hpp"

namespace ringside {
namespace {

/// NCCL does not trade more than half of a channel's rate for more channels.
constexpr double least_rate_kept = 0.49;
/// NCCL's last resort is one ring in rank order at this rate.
constexpr Bandwidth last_resort_rate = gigabytes_per_second(0.1);

RingSet best_rings(const RingPacker& packer, std::span<const double> ladder, PathType worst_local) {
  RingSet best;
  for (const double gigabytes : ladder) {
    const Bandwidth rate = gigabytes_per_second(gigabytes);
    if (rate < best.rate * least_rate_kept) break;
    const int to_beat =
        static_cast<int>(best.rate * static_cast<double>(best.orders.size()) / rate + RingPacker::rounding);
    auto orders = packer.pack(rate, worst_local, to_beat);
    if (std::ssize(orders) > to_beat) best = {std::move(orders), rate};
  }
  return best;
}

/// The types of path between the island's GPUs, best first.
std::set<PathType> local_types(const Router& router, const Island& island) {
  std::set<PathType> types;
  Route route;
  const int sample = std::min(island.size, router.communicator().slots() + 1);
  for (Rank from = island.first; from < island.first + sample; ++from) {
    for (Rank to = from + 1; to < island.first + sample; ++to) {
      router.trace({from}, {to}, NicChoice::own, route);
      if (route.transport != Transport::network) types.insert(route.type);
    }
  }
  return types.empty() ? std::set{PathType::loc} : types;
}

}  // namespace

RingSet search_rings(const Router& router, const LinkAssumptions& assumptions, const RingQuery& query) {
  using enum RingPacker::Exit;
  std::vector exits{none};
  if (query.crosses_network) exits = {query.cross_nic ? near_any_nic : near_same_nic, relay_to_same_nic, anywhere};

  const std::set<PathType> types = local_types(router, query.island);
  for (const RingPacker::Exit exit : exits) {
    const RingPacker packer{router, assumptions, query.island, exit};
    for (const PathType worst_local : types) {
      RingSet rings = best_rings(packer, assumptions.ladder(query.crosses_network), worst_local);
      rings.exit = RingPacker::nic_choice(exit);
      if (!rings.orders.empty()) return rings;
    }
  }
  std::vector<int> in_order(query.island.size);
  std::iota(in_order.begin(), in_order.end(), 0);
  return {{in_order}, last_resort_rate};
}

}  // namespace ringside
