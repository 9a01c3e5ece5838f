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
double slowness(const ClassLoad& a, const ClassLoad& b) {
  return a.share / b.share * (b.line_rate / a.line_rate) * (b.available / a.available);
}

/// Max-min fairness leaves a job its connections' part of a link, or all that the others do not use.
double available_share(double connections, const OtherTraffic& others) {
  return std::max(connections / (connections + others.connections), 1 - others.utilisation);
}

std::vector<ClassLoad> busiest_links(const LinkLoads& loads, const Topology& topology, double block,
                                     std::span<const OtherTraffic> others) {
  std::vector<ClassLoad> busiest;
  // Most links are healthy, and no busier than one already seen.
  PerLinkClass<double> to_beat;
  for (const LinkId id : loads.links().loaded(others.empty())) {
    const auto [blocks, reduced] = loads.links().of(id);
    const Link& link = topology.link(id);
    const double available = others.empty() ? 1 : available_share(loads.connections()[id], others[id]);
    if (link.health == 1) {
      if (blocks <= to_beat[link.link_class] * link.line_rate.value() * available) continue;
      to_beat[link.link_class] = blocks / (link.line_rate.value() * available) * (1 + rounding);
    }
    const double reverse = std::max(0.0, loads.links().of(reversed(id)).blocks);
    const ClassLoad load{link.link_class, id, link.line_rate, link.health, available, blocks * block, reverse * block,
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

void add_group(std::span<const Phase> phases, double block, LinkLoads& loads, Stage& stage) {
  Chain chain;
  for (const Phase& phase : phases) {
    Chain longest;
    for (const auto& pattern : phase.patterns) {
      loads.reuse_connections(pattern->rounds() > 1 && &phase != &phases.front());
      longest = longer(longest, pattern->demand(loads));
    }
    chain += longest;
  }
  stage.chain = longer(stage.chain, chain);
  for (const LinkLoads::RankTotal& rank : loads.ranks()) {
    stage.peers = std::max({stage.peers, rank.sends, rank.receives});
    stage.network_peers = std::max({stage.network_peers, rank.network_sends, rank.network_receives});
    stage.reduced_share = std::max(stage.reduced_share, rank.reduced * block);
  }
}

void summarise(const Schedule& schedule, const LinkLoads::Summary& summary, Stage& stage) {
  stage.message_share = summary.largest_message * schedule.share();
  stage.kernel_share = schedule.kernel_passes > 0 ? schedule.kernel_passes : stage.peers * stage.message_share;
  stage.staged = summary.staged;
  stage.through_nvswitch = std::ranges::count(stage.loads, LinkClass::nvswitch, &ClassLoad::link_class) > 0;
  stage.multicast = summary.uses_multicast;
  stage.in_switch = summary.uses_switch;
  stage.connections = summary.connections / schedule.stripes;
  stage.messages = summary.messages / schedule.stripes;
}

std::vector<Stage> compile_stages(const CompileInputs& what, int channels, const StageVisitor& visit,
                                  std::optional<LinkLoads>& memory) {
  GroupSchedules schedules{what.algorithm, what.collective, channels, what.routing};
  const Schedule& first = schedules.of(what.groups.front());
  const double block = first.block();
  const LinkLoads::Options options{spread_of(what.hashing, what.trial, what.algorithm, channels, first.stripes),
                                   static_cast<int>(what.groups.size()), !what.others.empty() || visit != nullptr};
  std::vector<Stage> stages(first.stages().size());
  for (std::size_t index = 0; index < stages.size(); ++index) {
    if (memory) memory->clear(options);
    LinkLoads& loads = memory ? *memory : memory.emplace(what.groups.front().router, options);
    Stage& stage = stages[index];
    for (const Group& group : what.groups) {
      const Schedule& schedule = schedules.of(group);
      loads.use(group.router, schedule.share() / first.share());
      add_group(schedule.stages().at(index), block, loads, stage);
    }
    stage.loads = busiest_links(loads, what.groups.front().router.topology(), block, what.others);
    summarise(first, loads.summary(), stage);
    if (visit) visit(stage, loads, block);
  }
  return stages;
}

}  // namespace

CompiledSchedule compile(const CompileInputs& what, const StageVisitor& visit) {
  const Layout& layout = *what.groups.front().layout;
  // Identical channels need compiling only once, unless ECMP hashes them apart or their connections are counted.
  const bool alike =
      !what.hashing && what.others.empty() && !visit && std::ranges::all_of(what.groups, [&](const Group& group) {
        return group.layout->distinct_channels() == layout.distinct_channels();
      });
  const int channels = alike ? representative_channels(what.algorithm, layout, what.channels) : what.channels;
  std::optional<LinkLoads> memory;
  CompiledSchedule compiled{what.algorithm, what.collective, layout.ranks(),
                            compile_stages(what, channels, visit, memory), what.routing};
  if (stripes_of(what.algorithm, channels) == 1) return compiled;

  // Small messages use fewer channels, and so fewer of the NICs and of a mesh's links.
  const std::vector<Stage> narrow = compile_stages(what, 1, nullptr, memory);
  for (std::size_t index = 0; index < narrow.size(); ++index) {
    for (ClassLoad& load : compiled.stages[index].loads) {
      const auto twin = std::ranges::find(narrow[index].loads, class_of(load), class_of);
      if (twin != narrow[index].loads.end()) load.one_channel_slowdown = slowness(*twin, load);
    }
  }
  return compiled;
}

}  // namespace ringside
