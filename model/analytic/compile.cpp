#include "model/analytic/compile.hpp"

#include <algorithm>
#include <span>

#include "model/analytic/link_loads.hpp"

namespace ringside {
namespace {

/// Of links that are equally busy but for rounding, the first is named.
constexpr double rounding = 1e-9;

std::pair<LinkClass, double> class_of(const ClassLoad& load) { return {load.link_class, load.health}; }

/// How much longer `a` takes than `b`.
double slowness(const ClassLoad& a, const ClassLoad& b) { return a.share / b.share * (b.line_rate / a.line_rate); }

std::vector<ClassLoad> busiest_links(const LinkLoads& loads, const Topology& topology, double block) {
  std::vector<ClassLoad> busiest;
  for (LinkId id = 0; id < std::ssize(loads.links()); ++id) {
    const auto [blocks, reduced] = loads.links()[id];
    if (blocks == 0) continue;
    const Link& link = topology.link(id);
    const double reverse = loads.links()[reversed(id)].blocks;
    const ClassLoad load{link.link_class, id, link.line_rate, link.health, blocks * block, reverse * block,
                         reduced * block};
    const auto rival = std::ranges::find(busiest, class_of(load), class_of);
    if (rival == busiest.end()) {
      busiest.push_back(load);
    } else if (slowness(load, *rival) > 1 + rounding) {
      *rival = load;
    }
  }
  return busiest;
}

Stage compile_stage(const Schedule& schedule, std::span<const Phase> phases, const Router& router) {
  LinkLoads loads{router};
  Stage stage;
  for (const Phase& phase : phases) {
    Chain longest;
    for (const auto& pattern : phase.patterns) longest = longer(longest, pattern->demand(loads));
    stage.chain += longest;
  }
  const double block = 1.0 / schedule.shares / schedule.stripes;
  stage.loads = busiest_links(loads, router.topology(), block);
  for (const LinkLoads::RankTotal& rank : loads.ranks()) {
    stage.peers = std::max({stage.peers, static_cast<int>(rank.sends), static_cast<int>(rank.receives)});
    stage.network_peers =
        std::max({stage.network_peers, static_cast<int>(rank.network_sends), static_cast<int>(rank.network_receives)});
    stage.reduced_share = std::max(stage.reduced_share, rank.reduced * block);
  }
  stage.message_share = static_cast<double>(loads.largest_message()) / schedule.shares;
  stage.kernel_share = schedule.kernel_passes > 0 ? schedule.kernel_passes : stage.peers * stage.message_share;
  stage.staged = loads.staged();
  stage.through_nvswitch = std::ranges::count(stage.loads, LinkClass::nvswitch, &ClassLoad::link_class) > 0;
  stage.multicast = loads.uses_multicast();
  return stage;
}

std::vector<Stage> compile_stages(const Schedule& schedule, const Router& router) {
  std::vector<Stage> stages;
  for (auto first = schedule.phases.begin(); first != schedule.phases.end();) {
    const auto last = std::ranges::find(first + 1, schedule.phases.end(), Dependency::barrier, &Phase::dependency);
    stages.push_back(compile_stage(schedule, {first, last}, router));
    first = last;
  }
  return stages;
}

}  // namespace

CompiledSchedule compile(Algorithm algorithm, Collective collective, const Layout& layout, int channels,
                         const Router& router) {
  const int stripes = representative_channels(algorithm, layout, channels);
  CompiledSchedule compiled{algorithm, collective, layout.ranks(),
                            compile_stages(make_schedule(algorithm, collective, layout, stripes), router)};
  if (stripes == 1) return compiled;

  // Small messages use fewer channels, and so fewer of the NICs and of a mesh's links.
  const std::vector<Stage> narrow = compile_stages(make_schedule(algorithm, collective, layout, 1), router);
  for (std::size_t index = 0; index < narrow.size(); ++index) {
    for (ClassLoad& load : compiled.stages[index].loads) {
      const auto twin = std::ranges::find(narrow[index].loads, class_of(load), class_of);
      if (twin != narrow[index].loads.end()) load.crowding = slowness(*twin, load);
    }
  }
  return compiled;
}

}  // namespace ringside
