#include "model/algorithms/layout.hpp"

#include <algorithm>
#include <bit>

namespace ringside {

int Layout::distinct_channels() const {
  return static_cast<int>(
      std::ranges::min(designs, {}, [](const IslandDesign& each) { return each.orders.size(); }).orders.size());
}

int Layout::head_count() const {
  return static_cast<int>(
      std::ranges::min(designs, {}, [](const IslandDesign& each) { return each.heads.size(); }).heads.size());
}

bool Layout::every_rank_is_a_head() const { return head_count() * island_count() == ranks(); }

Rank Layout::head(const Island& island, int index) const {
  return island.first + designs[island.design].heads.at(index);
}

std::vector<Rank> Layout::order(const Island& island, int channel) const {
  std::vector<Rank> ranks = local_order(island, channel);
  for (Rank& rank : ranks) rank += island.first;
  return ranks;
}

const std::vector<int>& Layout::local_order(const Island& island, int channel) const {
  const auto& orders = designs[island.design].orders;
  return orders[channel % orders.size()];
}

std::vector<std::pair<int, int>> binary_tree(int islands, bool second) {
  // The second tree mirrors or shifts the first, so that an island is inside one tree and a leaf of the other.
  const auto relabel = [=](int index) {
    if (!second) return index;
    return islands % 2 == 0 ? islands - 1 - index : (index + 1) % islands;
  };
  std::vector<std::pair<int, int>> edges{{relabel(0), relabel(0)}};
  edges.reserve(islands);
  // An index's level is its lowest set bit. Depth-first order keeps neighbours close in memory, which makes compiling a
  // large cluster faster.
  std::vector<std::pair<int, int>> pending{{static_cast<int>(std::bit_floor(static_cast<unsigned>(islands))), 0}};
  while (!pending.empty()) {
    const auto [index, parent] = pending.back();
    pending.pop_back();
    const bool exists = index < islands;
    if (exists) edges.emplace_back(relabel(index), relabel(parent));
    const int reach = (index & -index) / 2;
    if (reach == 0) continue;
    if (exists) pending.emplace_back(index + reach, index);
    pending.emplace_back(index - reach, exists ? index : parent);
  }
  return edges;
}

}  // namespace ringside
