#include "topology/nic_places.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <tuple>

namespace ringside {
namespace {

std::vector<int> switches_above(PcieSlot slot, const PcieTree& tree) {
  std::vector<int> switches;
  for (; !slot.on_cpu; slot = tree.switches[slot.parent]) switches.push_back(slot.parent);
  return switches;
}

/// A PCIe distance, compared in this order: whether the path crosses sockets, whether it passes a CPU, its switches.
std::tuple<bool, bool, std::size_t> distance(PcieSlot first, PcieSlot second, const PcieTree& tree) {
  const std::vector<int> up = switches_above(first, tree);
  const std::vector<int> down = switches_above(second, tree);
  const auto fork = std::ranges::mismatch(std::views::reverse(up), std::views::reverse(down));
  const std::size_t shared = fork.in1 - up.rbegin();
  return {tree.cpu_above(first) != tree.cpu_above(second), shared == 0, up.size() + down.size() - 2 * shared};
}

}  // namespace

std::vector<PcieSlot> nic_slots_nearest_gpus(const PcieTree& tree, std::size_t nics) {
  std::vector<int> order(tree.nics.size());
  std::iota(order.begin(), order.end(), 0);
  auto untaken = order.begin();
  for (std::size_t index = 0; index < nics; ++index, ++untaken) {
    const PcieSlot gpu = tree.gpus[index * tree.gpus.size() / nics];
    std::iter_swap(untaken, std::ranges::min_element(untaken, order.end(), {}, [&](int place) {
                     return std::pair{distance(gpu, tree.nics[place], tree), place};
                   }));
  }
  order.resize(nics);
  std::ranges::sort(order);
  std::vector<PcieSlot> places(nics);
  std::ranges::transform(order, places.begin(), [&](int place) { return tree.nics[place]; });
  return places;
}

}  // namespace ringside
