// Double binary tree: two trees over the islands carry half the channels each, and inside an island the GPUs form a
// chain below its head. Data is reduced up and broadcast down, pipelined.

#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

std::shared_ptr<const Tree> channel_tree(const Layout& layout, int channel) {
  const bool second = channel / layout.distinct_channels() % 2 == 1;
  std::shared_ptr<Tree> tree;
  std::vector<int> head_vertex(layout.islands.size());
  for (const auto& [island, parent] : binary_tree(layout.island_count(), second)) {
    const Rank first = layout.islands[island].first;
    const std::vector<int>& chain = layout.local_order(layout.islands[island], channel);
    if (tree) {
      head_vertex[island] = tree->add(first + chain.front(), head_vertex[parent]);
    } else {
      tree = std::make_shared<Tree>(first + chain.front());
      tree->reserve(layout.ranks());
    }
    int above = head_vertex[island];
    for (std::size_t place = 1; place < chain.size(); ++place) above = tree->add(first + chain[place], above);
  }
  return tree;
}

}  // namespace

void build_tree(Schedule& schedule, const Layout& layout) {
  schedule.kernel_passes = 2;
  schedule.phases.resize(2);
  for (int channel = 0; channel < schedule.stripes; ++channel) {
    const auto tree = channel_tree(layout, channel);
    schedule.phases.front().add(TreePass{tree, {.stripe = channel}, true});
    schedule.phases.back().add(TreePass{tree, {.stripe = channel}, false});
  }
}

}  // namespace ringside
