// Algorithms in which switches reduce. Each has three parts: an island reduces onto its heads, the heads of a rail
// combine across islands, and each head hands the result to its island. An all-gather lacks the first part and a
// reduce-scatter the last.
//
//                  inside an island     across islands
//   NVLS           NVSwitch             network switch
//   NVLSTree       NVSwitch             double binary tree
//   CollNetDirect  all GPUs to a head   network switch
//   CollNetChain   a chain              network switch

#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

using Port = SwitchPass::Port;

/// The blocks that the heads of a rail look after: one part of an all-reduce, or else the shares of those heads.
Blocks rail_blocks(const Schedule& schedule, const Layout& layout, int rail) {
  const int rails = layout.head_count();
  return {.first = rail, .count = schedule.shares / rails, .stride = rails};
}

std::vector<Blocks> blocks_by_rail(const Schedule& schedule, const Layout& layout) {
  std::vector<Blocks> rails(layout.head_count());
  for (int rail = 0; rail < std::ssize(rails); ++rail) rails[rail] = rail_blocks(schedule, layout, rail);
  return rails;
}

void pass_through_nvswitch(Schedule& schedule, const Layout& layout, bool to_heads) {
  const auto add = [=, rails = blocks_by_rail(schedule, layout), shares = schedule.shares](Phase& phase, int index) {
    const Island& island = layout.islands[index];
    std::vector<Port> members;
    std::vector<Port> heads;
    members.reserve(island.size);
    heads.reserve(rails.size());
    for (int member = 0; member < island.size; ++member) members.push_back({island.first + member, {.count = shares}});
    for (int rail = 0; rail < std::ssize(rails); ++rail) heads.push_back({layout.head(island, rail), rails[rail]});
    if (!to_heads) std::swap(members, heads);
    phase.add(SwitchPass{{index, Endpoint::Kind::nvswitch}, std::move(members), std::move(heads), to_heads});
  };
  schedule.add_phase().add(InEachIsland{layout.islands, add});
}

void pass_through_stars(Schedule& schedule, const Layout& layout, bool to_heads) {
  const auto add = [=, rails = blocks_by_rail(schedule, layout)](Phase& phase, int index) {
    const Island& island = layout.islands[index];
    for (int rail = 0; rail < std::ssize(rails); ++rail) {
      const Rank head = layout.head(island, rail);
      auto star = std::make_shared<Tree>(head);
      for (Rank member = island.first; member < island.first + island.size; ++member) {
        if (member != head) star->add(member, 0);
      }
      phase.add(TreePass{std::move(star), rails[rail], to_heads});
    }
  };
  schedule.add_phase().add(InEachIsland{layout.islands, add});
}

void pass_through_network_switch(Schedule& schedule, const Layout& layout) {
  if (layout.island_count() == 1) return;
  Phase& phase = schedule.add_phase();
  for (int rail = 0; rail < layout.head_count(); ++rail) {
    std::vector<Port> senders;
    std::vector<Port> receivers;
    const Blocks all = rail_blocks(schedule, layout, rail);
    for (const Island& island : layout.islands) {
      const Rank head = layout.head(island, rail);
      const Blocks own{.first = head};
      senders.push_back({head, schedule.collective == Collective::all_gather ? own : all});
      receivers.push_back({head, schedule.collective == Collective::reduce_scatter ? own : all});
    }
    phase.add(SwitchPass{{rail, Endpoint::Kind::network_switch},
                         std::move(senders),
                         std::move(receivers),
                         reduces(schedule.collective)});
  }
}

void pass_through_trees(Schedule& schedule, const Layout& layout) {
  Phase up;
  Phase down;
  for (const bool second : {false, true}) {
    for (int rail = 0; rail < layout.head_count(); ++rail) {
      const auto tree = island_tree(layout, second, [&](const Island& island) { return layout.head(island, rail); });
      const Blocks half{.first = second ? rail + layout.head_count() : rail};
      up.add(TreePass{tree, half, true});
      down.add(TreePass{tree, half, false});
    }
  }
  schedule.phases.push_back(std::move(up));
  schedule.phases.push_back(std::move(down));
}

using LocalPass = void (*)(Schedule&, const Layout&, bool);
using GlobalPass = void (*)(Schedule&, const Layout&);

void add_three_parts(Schedule& schedule, const Layout& layout, LocalPass inside, GlobalPass across) {
  // Two shares for each head, so that NVLSTree can give one to each tree.
  if (schedule.collective == Collective::all_reduce) schedule.shares = 2 * layout.head_count();
  schedule.kernel_passes = 1;
  if (schedule.collective != Collective::all_gather) inside(schedule, layout, true);
  across(schedule, layout);
  if (schedule.collective != Collective::reduce_scatter) inside(schedule, layout, false);
}

}  // namespace

void build_nvls(Schedule& schedule, const Layout& layout) {
  add_three_parts(schedule, layout, pass_through_nvswitch, pass_through_network_switch);
}

void build_nvls_tree(Schedule& schedule, const Layout& layout) {
  add_three_parts(schedule, layout, pass_through_nvswitch, pass_through_trees);
}

void build_collnet_direct(Schedule& schedule, const Layout& layout) {
  add_three_parts(schedule, layout, pass_through_stars, pass_through_network_switch);
  if (schedule.collective == Collective::all_reduce) schedule.kernel_passes = 2;
}

void build_collnet_chain(Schedule& schedule, const Layout& layout) {
  schedule.kernel_passes = 2;
  add_island_chains(schedule, layout, true);
  Phase& across = schedule.add_phase();
  for (int channel = 0; channel < schedule.stripes && layout.island_count() > 1; ++channel) {
    std::vector<Port> heads;
    heads.reserve(layout.islands.size());
    for (const Island& island : layout.islands)
      heads.push_back({island.first + layout.local_order(island, channel).front(), {.stripe = channel}});
    across.add(SwitchPass{{channel, Endpoint::Kind::network_switch}, heads, heads, true});
  }
  add_island_chains(schedule, layout, false);
}

}  // namespace ringside
