// Node-aware algorithms, as in Open MPI's HAN and in MPICH: the ranks of a host combine on its first rank, the leader;
// only the leaders use the network; and each hands the result on inside its host. Every part is a flat algorithm.

#include <algorithm>
#include <bit>

#include "model/algorithms/algorithm.hpp"
#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

/// Some of the ranks, on which a flat algorithm runs.
struct Team {
  std::vector<Rank> members;
  /// Where the team's shares are those of ranks: the first share that each member stands for, and then the end.
  std::vector<int> share_starts;
};

/// Adds the phases of a flat algorithm, from `first_phase` on, beside those of other teams.
void add_team(Schedule& schedule, std::size_t first_phase, Algorithm algorithm, Collective collective,
              const Team& team) {
  const Layout flat{.islands = {{.size = static_cast<int>(team.members.size())}}};
  const Schedule part = make_schedule(algorithm, collective, flat, 1);
  const auto start_of = [&](int share) {
    if (!splits_by_rank(collective)) return share * (schedule.shares / part.shares);
    return share > part.shares ? schedule.shares + team.share_starts[share - part.shares] : team.share_starts[share];
  };
  for (std::size_t index = 0; index < part.phases.size(); ++index) {
    std::vector<Exchange::Send> sends;
    bool reduces = false;
    part.phases[index].patterns.front()->transfers([&](const Transfer& each) {
      const int first = start_of(each.blocks.first);
      sends.push_back({team.members[each.from.index],
                       team.members[each.to.index],
                       {first, start_of(each.blocks.first + each.blocks.count) - first}});
      reduces = each.reduces;
    });
    if (first_phase + index == schedule.phases.size()) schedule.add_phase(Dependency::barrier);
    const int count = static_cast<int>(sends.size());
    schedule.phases[first_phase + index].add(
        Exchange{count, [sends = std::move(sends)](int send) { return sends[send]; }, reduces});
  }
}

void add_inside_hosts(Schedule& schedule, const Layout& layout, Algorithm algorithm, Collective collective) {
  const std::size_t first_phase = schedule.phases.size();
  for (const Island& host : layout.islands) {
    Team team{std::vector<Rank>(host.size), std::vector<int>(host.size + 1)};
    std::iota(team.members.begin(), team.members.end(), host.first);
    std::iota(team.share_starts.begin(), team.share_starts.end(), host.first);
    add_team(schedule, first_phase, algorithm, collective, team);
  }
}

void add_two_levels(Schedule& schedule, const Layout& layout, Algorithm inside, Algorithm across) {
  const Collective collective = schedule.collective;
  if (collective != Collective::broadcast)
    add_inside_hosts(schedule, layout, inside, reduces(collective) ? Collective::reduce : Collective::gather);
  Team leaders;
  for (const Island& host : layout.islands) leaders.members.push_back(host.first);
  leaders.share_starts = leaders.members;
  leaders.share_starts.push_back(schedule.ranks);
  add_team(schedule, schedule.phases.size(), across, collective, leaders);
  if (collective != Collective::reduce) add_inside_hosts(schedule, layout, inside, Collective::broadcast);
}

}  // namespace

void build_node_aware(Schedule& schedule, const Layout& layout) {
  add_two_levels(schedule, layout, Algorithm::binomial,
                 is_rooted(schedule.collective) ? Algorithm::binomial : Algorithm::recursive_doubling);
}

void build_node_aware_halving(Schedule& schedule, const Layout& layout) {
  const int largest_team = std::max(layout.island_count(), std::ranges::max(layout.islands, {}, &Island::size).size);
  schedule.shares = static_cast<int>(std::bit_floor(static_cast<unsigned>(largest_team)));
  add_two_levels(schedule, layout, Algorithm::halving_doubling, Algorithm::halving_doubling);
}

}  // namespace ringside
