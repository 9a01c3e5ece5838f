// Double binary tree: two trees over the islands carry half the channels each, and inside an island the GPUs form a
// chain below its head. Data is reduced up and broadcast down, pipelined.

#include "model/algorithms/builders.hpp"

namespace ringside {

void add_island_chains(Schedule& schedule, const Layout& layout, bool reduces) {
  schedule.add_phase().add(InEachIsland{layout.islands, [=, channels = schedule.stripes](Phase& phase, int island) {
                                          for (int channel = 0; channel < channels; ++channel) {
                                            const std::vector<Rank> order =
                                                layout.order(layout.islands[island], channel);
                                            auto chain = std::make_shared<Tree>(order.front());
                                            for (int place = 1; place < std::ssize(order); ++place)
                                              chain->add(order[place], place - 1);
                                            phase.add(TreePass{std::move(chain), {.stripe = channel}, reduces});
                                          }
                                        }});
}

std::shared_ptr<const Tree> island_tree(const Layout& layout, bool second,
                                        const std::function<Rank(const Island&)>& member) {
  const auto edges = binary_tree(layout.island_count(), second);
  auto tree = std::make_shared<Tree>(member(layout.islands[edges.front().first]));
  tree->reserve(layout.island_count());
  std::vector<int> vertex(layout.islands.size());
  for (const auto& [island, parent] : std::span{edges}.subspan(1))
    vertex[island] = tree->add(member(layout.islands[island]), vertex[parent]);
  return tree;
}

void build_tree(Schedule& schedule, const Layout& layout) {
  schedule.kernel_passes = 2;
  Phase up;
  Phase down;
  for (int channel = 0; channel < schedule.stripes; ++channel) {
    const auto tree = island_tree(layout, channel / layout.distinct_channels() % 2 == 1, [&](const Island& island) {
      return island.first + layout.local_order(island, channel).front();
    });
    up.add(TreePass{tree, {.stripe = channel}, true});
    down.add(TreePass{tree, {.stripe = channel}, false});
  }
  add_island_chains(schedule, layout, true);
  schedule.phases.push_back(std::move(up));
  schedule.phases.push_back(std::move(down));
  add_island_chains(schedule, layout, false);
}

}  // namespace ringside
