// The all-reduces of inference engines, in which GPUs read each other's memory.
//
//   OneShot    each rank sums all of every peer's buffer
//   TwoShot    each rank sums its own share from all peers, and then reads the other sums
//   Multimem   the same, but the NVSwitch sums and multicasts

#include "model/algorithms/builders.hpp"

namespace ringside {
namespace {

/// Every rank sends to every other the blocks that `blocks_of(from, to)` names.
template <class BlocksOf>
void add_shot(Schedule& schedule, bool reduces, BlocksOf blocks_of) {
  const int ranks = schedule.ranks;
  const auto send = [=](int pair) {
    return Exchange::Send{pair / ranks, pair % ranks, blocks_of(pair / ranks, pair % ranks)};
  };
  schedule.kernel_passes = 1;
  schedule.add_phase().add(Exchange{ranks * ranks, send, reduces});
}

}  // namespace

void build_one_shot(Schedule& schedule, const Layout& /*layout*/) {
  add_shot(schedule, true, [](Rank, Rank) { return Blocks{}; });
}

void build_two_shot(Schedule& schedule, const Layout& /*layout*/) {
  schedule.shares = schedule.ranks;
  add_shot(schedule, true, [](Rank, Rank to) { return Blocks{.first = to}; });
  add_shot(schedule, false, [](Rank from, Rank) { return Blocks{.first = from}; });
}

void build_multimem(Schedule& schedule, const Layout& /*layout*/) {
  schedule.shares = schedule.ranks;
  schedule.kernel_passes = 1;
  std::vector<SwitchPass::Port> whole;
  std::vector<SwitchPass::Port> own;
  for (Rank rank = 0; rank < schedule.ranks; ++rank) {
    whole.push_back({rank, {.count = schedule.shares}});
    own.push_back({rank, {.first = rank}});
  }
  const Endpoint hub{0, Endpoint::Kind::nvswitch};
  schedule.add_phase().add(SwitchPass{hub, whole, own, true});
  schedule.add_phase().add(SwitchPass{hub, own, whole, false});
}

}  // namespace ringside
