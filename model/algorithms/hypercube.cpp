// Hypercube algorithms: in round k a rank exchanges with rank XOR 2^k. Where the ranks are no power of two, an
// all-reduce first folds the excess ranks into the others, and all-gather and reduce-scatter use Bruck's rounds.

#include <bit>

#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

int cube_size(int ranks) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks))); }

void add_round(Schedule& schedule, int senders, Exchange::Sends send, bool reduces) {
  if (senders > 0) schedule.add_phase(Dependency::barrier).add(Exchange{senders, std::move(send), reduces});
}

/// The shares of the sub-cube of `size` ranks that contains `rank`.
Blocks sub_cube(Rank rank, int size) { return {.first = rank / size * size, .count = size}; }

void add_doubling(Schedule& schedule, int cube) {
  for (const int distance : doubling_distances(cube)) {
    add_round(
        schedule, cube, [=](Rank rank) { return Exchange::Send{rank, rank ^ distance, sub_cube(rank, distance)}; },
        false);
  }
}

void add_halving(Schedule& schedule, int cube) {
  for (int distance = cube / 2; distance > 0; distance /= 2) {
    const auto send = [=](Rank rank) {
      return Exchange::Send{rank, rank ^ distance, sub_cube(rank ^ distance, distance)};
    };
    add_round(schedule, cube, send, true);
  }
}

/// The excess ranks hand their data in before the cube's rounds, or get the result after them.
void add_fold(Schedule& schedule, bool inward) {
  const int cube = cube_size(schedule.ranks);
  const Blocks all{.count = schedule.shares};
  const auto send = [=](Rank rank) {
    return inward ? Exchange::Send{rank + cube, rank, all} : Exchange::Send{rank, rank + cube, all};
  };
  add_round(schedule, schedule.ranks - cube, send, inward);
}

void add_gather_or_scatter(Schedule& schedule) {
  if (cube_size(schedule.ranks) != schedule.ranks) {
    add_bruck_rounds(schedule, Dependency::barrier);
  } else if (reduces(schedule.collective)) {
    add_halving(schedule, schedule.ranks);
  } else {
    add_doubling(schedule, schedule.ranks);
  }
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
    add_round(schedule, cube, [=](Rank rank) { return Exchange::Send{rank, rank ^ distance}; }, true);
  }
  add_fold(schedule, false);
}

void build_halving_doubling(Schedule& schedule, const Layout& /*layout*/) {
  if (schedule.collective != Collective::all_reduce) {
    add_gather_or_scatter(schedule);
    return;
  }
  schedule.shares = cube_size(schedule.ranks);
  add_fold(schedule, true);
  add_halving(schedule, schedule.shares);
  add_doubling(schedule, schedule.shares);
  add_fold(schedule, false);
}

}  // namespace ringside
