// Hypercube algorithms: in round k a rank exchanges with rank XOR 2^k. Where the ranks are no power of two, an
// all-reduce first folds the excess ranks into the others, and all-gather and reduce-scatter use Bruck's rounds.
// Broadcast replaces the halving with a scatter, and reduce the doubling with a gather.

#include <algorithm>
#include <bit>

#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

int cube_size(int ranks) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks))); }

void add_round(Schedule& schedule, int senders, Exchange::Sends send, bool reduces) {
  if (senders > 0) schedule.add_phase(Dependency::barrier).add(Exchange{senders, std::move(send), reduces});
}

/// As in Open MPI and MPICH, the first ranks pair up until a power of two is left, and the odd one of each pair stays.
Rank rank_at(int corner, int ranks) {
  const int excess = ranks - cube_size(ranks);
  return corner < excess ? 2 * corner + 1 : corner + excess;
}

/// Each corner of the cube sends `blocks(corner)` to the one at `distance`.
template <class BlocksOf>
void add_cube_round(Schedule& schedule, int distance, BlocksOf blocks, bool reduces) {
  const auto send = [=, ranks = schedule.ranks](int corner) {
    return Exchange::Send{rank_at(corner, ranks), rank_at(corner ^ distance, ranks), blocks(corner)};
  };
  add_round(schedule, cube_size(schedule.ranks), send, reduces);
}

/// The shares of the sub-cube of `size` corners that contains `corner`.
Blocks sub_cube(int corner, int size) { return {.first = corner / size * size, .count = size}; }

void add_doubling(Schedule& schedule, int cube) {
  for (const int distance : doubling_distances(cube))
    add_cube_round(schedule, distance, [=](int corner) { return sub_cube(corner, distance); }, false);
}

void add_halving(Schedule& schedule, int cube) {
  for (int distance = cube / 2; distance > 0; distance /= 2)
    add_cube_round(schedule, distance, [=](int corner) { return sub_cube(corner ^ distance, distance); }, true);
}

/// The excess ranks hand their data in before the cube's rounds, or get the result after them.
void add_fold(Schedule& schedule, bool inward) {
  const Blocks all{.count = schedule.shares};
  const auto send = [=](int pair) {
    return inward ? Exchange::Send{2 * pair, 2 * pair + 1, all} : Exchange::Send{2 * pair + 1, 2 * pair, all};
  };
  add_round(schedule, schedule.ranks - cube_size(schedule.ranks), send, inward);
}

/// As in Open MPI, a rank passes all that it has to the rank at a doubling distance before it.
void add_bruck_gather(Schedule& schedule) {
  const int ranks = schedule.ranks;
  for (const int distance : doubling_distances(ranks)) {
    const auto send = [=](Rank rank) {
      return Exchange::Send{
          rank, (rank + ranks - distance) % ranks, {.first = rank, .count = std::min(distance, ranks - distance)}};
    };
    add_round(schedule, ranks, send, false);
  }
}

void add_gather_or_scatter(Schedule& schedule) {
  const bool is_cube = cube_size(schedule.ranks) == schedule.ranks;
  if (!is_cube && reduces(schedule.collective)) {
    add_bruck_rounds(schedule, Dependency::barrier);
  } else if (!is_cube) {
    add_bruck_gather(schedule);
  } else if (reduces(schedule.collective)) {
    add_halving(schedule, schedule.ranks);
  } else {
    add_doubling(schedule, schedule.ranks);
  }
}

/// A binomial tree takes each corner's share from the first corner, or brings it there.
void add_cube_scatter(Schedule& schedule, bool to_root) {
  std::vector<int> distances = doubling_distances(schedule.shares);
  if (!to_root) std::ranges::reverse(distances);
  for (const int distance : distances) {
    const auto send = [=, ranks = schedule.ranks](int index) {
      const int child = (2 * index + 1) * distance;
      Exchange::Send down{rank_at(child - distance, ranks), rank_at(child, ranks), sub_cube(child, distance)};
      if (to_root) std::swap(down.from, down.to);
      return down;
    };
    add_round(schedule, schedule.shares / (2 * distance), send, false);
  }
}

/// Where there are excess ranks, the root is one of them, and rank 1 stands in for it.
void add_root_handover(Schedule& schedule, bool to_root) {
  const auto send = [=, all = Blocks{.count = schedule.shares}](int) {
    return to_root ? Exchange::Send{1, 0, all} : Exchange::Send{0, 1, all};
  };
  add_round(schedule, schedule.ranks > schedule.shares ? 1 : 0, send, false);
}

}  // namespace

void build_recursive_doubling(Schedule& schedule, const Layout& /*layout*/) {
  if (schedule.collective != Collective::all_reduce) {
    add_gather_or_scatter(schedule);
    return;
  }
  const int cube = cube_size(schedule.ranks);
  add_fold(schedule, true);
  for (const int distance : doubling_distances(cube)) {
    add_cube_round(schedule, distance, [](int) { return Blocks{}; }, true);
  }
  add_fold(schedule, false);
}

void build_halving_doubling(Schedule& schedule, const Layout& /*layout*/) {
  if (schedule.collective == Collective::reduce_scatter) {
    add_gather_or_scatter(schedule);
    return;
  }
  schedule.shares = cube_size(schedule.ranks);
  if (schedule.collective == Collective::broadcast) {
    add_root_handover(schedule, false);
    add_cube_scatter(schedule, false);
  } else {
    add_fold(schedule, true);
    add_halving(schedule, schedule.shares);
  }
  if (schedule.collective == Collective::reduce) {
    add_cube_scatter(schedule, true);
    add_root_handover(schedule, true);
  } else {
    add_doubling(schedule, schedule.shares);
    add_fold(schedule, false);
  }
}

}  // namespace ringside
