// Dispatch carries each rank's tokens to the ranks of their experts, and combine sums the outputs on the way back.
//
//   Direct      a message for each token and expert, as NCCL's sends and receives
//   PerExpert   the same, straight from each GPU's own NIC, and so across rails
//   PerGpu      once to each island that needs the token, along the sender's rail, and from there once to each GPU
//
// A schedule follows a sample of each rank's tokens, sorted so that those of one receiver are a run of blocks. The runs
// have the lengths that the routing gives on average. Rank 0 holds the hot experts.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

/// The share of all tokens' choices that falls on each rank.
std::vector<double> loads_of(const ExpertRouting& routing, int ranks) {
  const double hottest = std::min(1.0, routing.imbalance / ranks);
  std::vector<double> loads(ranks, (1 - hottest) / std::max(1, ranks - 1));
  loads.front() = hottest;
  return loads;
}

/// That a token has an expert among those with this share of the load. It misses m of E experts with the probability
/// C(E - m, k) / C(E, k).
double chance_of_hit(const ExpertRouting& routing, double load, double experts) {
  if (routing.choice == ExpertChoice::spread) return std::min(1.0, load * routing.top_k);
  double missed = 1;
  for (int taken = 0; taken < routing.top_k && missed > 0; ++taken)
    missed *= std::max(0.0, experts * (1 - load) - taken) / std::max(1.0, experts - taken);
  return 1 - missed;
}

int total_of(std::span<const Blocks> runs) {
  return std::accumulate(runs.begin(), runs.end(), 0, [](int sum, const Blocks& run) { return sum + run.count; });
}

/// Staggers runs of the given lengths so that together they cover the first `length` blocks, or end to end if they are
/// no longer than that.
void stagger(std::span<Blocks> runs, std::int64_t length) {
  const int total = total_of(runs);
  int before = 0;
  for (Blocks& run : runs) {
    run.first = static_cast<int>((length - run.count) * before / std::max(1, total - run.count));
    before += run.count;
  }
}

/// The same part of the sample of every rank.
struct TokenRuns {
  int blocks = 0;  ///< of one rank
  std::vector<Blocks> of_rank;
  std::vector<Blocks> of_island;
};

/// A block is one token for one expert.
TokenRuns runs_by_expert(const ExpertRouting& routing, int ranks) {
  TokenRuns runs;
  double load_so_far = 0;
  for (const double load : loads_of(routing, ranks)) {
    load_so_far += load;
    const auto end = static_cast<int>(std::lround(load_so_far * routing.sample * routing.top_k));
    runs.of_rank.push_back({runs.blocks, end - runs.blocks});
    runs.blocks = end;
  }
  return runs;
}

/// A block is one token.
TokenRuns runs_by_token(const ExpertRouting& routing, const Layout& layout) {
  const std::vector<double> loads = loads_of(routing, layout.ranks());
  const auto tokens = [&](double chance) { return static_cast<int>(std::lround(chance * routing.sample)); };
  const int open_islands = std::min(routing.max_nodes > 0 ? routing.max_nodes : layout.ranks(), layout.island_count());
  TokenRuns runs{routing.sample};
  for (const Island& island : layout.islands) {
    const auto own = std::span{loads}.subspan(island.first, island.size);
    const double load = std::reduce(own.begin(), own.end());
    // The router first picks the islands that a token may go to, and then its experts among theirs.
    const double open = open_islands < layout.island_count() ? std::min(1.0, open_islands * load) : 1;
    const double open_experts = 1.0 * routing.experts * open_islands / layout.island_count();
    for (const double each : own) {
      runs.of_rank.push_back(
          {.count = open > 0 ? tokens(open * chance_of_hit(routing, each / open, open_experts)) : 0});
    }
    const auto members = std::span{runs.of_rank}.last(island.size);
    const int needed = std::clamp(tokens(std::min(open, chance_of_hit(routing, load, routing.experts))),
                                  std::ranges::max(members, {}, &Blocks::count).count, total_of(members));
    stagger(members, needed);
    runs.of_island.push_back({.count = needed});
  }
  return runs;
}

class ExpertPhases {
 public:
  ExpertPhases(Schedule& schedule, TokenRuns runs)
      : schedule_{schedule}, runs_{std::make_shared<const TokenRuns>(std::move(runs))} {}

  void add_straight(NicChoice nic) {
    add(schedule_.ranks, nic,
        [runs = runs_](Rank source, Rank to) { return Exchange::Send{source, to, runs->of_rank[to]}; });
  }

  void add_forwarded(const Layout& layout) {
    // A rank's relay in an island is the GPU with its own local index. In its own island, that is the rank itself.
    std::vector<Island> homes;
    for (const Island& island : layout.islands) homes.insert(homes.end(), island.size, island);
    const auto relay = [homes](Rank source, const Island& island) {
      return island.first + (source - homes[source].first) % island.size;
    };
    if (layout.island_count() > 1) {
      add(layout.island_count(), NicChoice::own, [relay, runs = runs_, islands = layout.islands](Rank source, int to) {
        return Exchange::Send{source, relay(source, islands[to]), runs->of_island[to]};
      });
    }
    add(schedule_.ranks, NicChoice::own, [relay, homes, runs = runs_](Rank source, Rank to) {
      return Exchange::Send{relay(source, homes[to]), to, runs->of_rank[to]};
    });
    if (schedule_.collective == Collective::combine) std::ranges::reverse(schedule_.phases);
  }

 private:
  /// `dispatched(source, target)` is a send of the source's tokens. A combine sends it backwards.
  template <class Dispatched>
  void add(int targets, NicChoice nic, const Dispatched& dispatched) {
    const bool combines = schedule_.collective == Collective::combine;
    const auto send = [=, blocks = runs_->blocks](int pair) {
      Exchange::Send made = dispatched(pair / targets, pair % targets);
      made.blocks.first += pair / targets * blocks;
      if (combines) std::swap(made.from, made.to);
      return made;
    };
    schedule_.add_phase().add(Exchange{schedule_.ranks * targets, send, combines, nic});
  }

  Schedule& schedule_;
  std::shared_ptr<const TokenRuns> runs_;
};

}  // namespace

Schedule expert_schedule(Algorithm algorithm, Collective collective, const Layout& layout,
                         const ExpertRouting& routing) {
  const int ranks = layout.ranks();
  const bool per_gpu = algorithm == Algorithm::per_gpu;
  TokenRuns runs = per_gpu ? runs_by_token(routing, layout) : runs_by_expert(routing, ranks);
  const double blocks_in_size = 1.0 * routing.sample * routing.top_k;
  // The fullest rank takes in its run from every rank. NCCL's kernel moves only what travels.
  const double senders = algorithm == Algorithm::direct ? ranks - 1 : ranks;
  Schedule schedule{
      .collective = collective,
      .ranks = ranks,
      .shares = ranks * runs.blocks,
      .kernel_passes = senders * std::ranges::max(runs.of_rank, {}, &Blocks::count).count / blocks_in_size,
      .sizes_in_buffer = ranks * runs.blocks / blocks_in_size,
      .tokens_for = runs.of_rank};
  ExpertPhases phases{schedule, std::move(runs)};
  if (per_gpu) {
    phases.add_forwarded(layout);
  } else {
    phases.add_straight(algorithm == Algorithm::direct ? NicChoice::rail_by_relay : NicChoice::own);
  }
  return schedule;
}

}  // namespace ringside
