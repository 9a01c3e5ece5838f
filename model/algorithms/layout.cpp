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
  const auto& orders = designs[island.design].orders;
  std::vector<Rank> ranks = orders[channel % orders.size()];
  for (Rank& rank : ranks) rank += island.first;
  return ranks;
}

std::vector<std::pair<int, int>> binary_tree(int islands, bool second) {
  // The second tree mirrors or shifts the first, so that an island is inside one tree and a leaf of the other.
  const auto relabel = [=](int index) {
    if (!second) return index;
    return islands % 2 == 0 ? islands - 1 - index : (index + 1) % islands;
  };
  std::vector<std::pair<int, int>> edges{{relabel(0), relabel(0)}};
  // An index's level is its lowest set bit.
  for (int bit = static_cast<int>(std::bit_floor(static_cast<unsigned>(islands))); bit > 0; bit /= 2) {
    for (int index = bit; index < islands; index += 2 * bit) {
      const int above = (index ^ bit) | (2 * bit);
      edges.emplace_back(relabel(index), relabel(above < islands ? above : index ^ bit));
    }
  }
  return edges;
}

}  // namespace ringside
