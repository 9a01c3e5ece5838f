// Direct: every message goes straight to its receiver, all at once, as NCCL runs a group of sends and receives.

#include <algorithm>

#include "model/algorithms/builders.hpp"

namespace ringside {

void build_direct(Schedule& schedule, const Layout& /*layout*/) {
  const int ranks = schedule.ranks;
  const Collective collective = schedule.collective;
  if (collective == Collective::alltoall) {
    schedule.add_phase().add(AllPairs{ranks});
    return;
  }
  const auto send = [=](Rank rank) -> Exchange::Send {
    if (collective == Collective::scatter) return {0, rank, {.first = rank}};
    if (collective == Collective::gather) return {rank, 0, {.first = rank}};
    if (collective == Collective::broadcast) return {0, rank};
    if (collective == Collective::reduce) return {rank, 0};
    return {rank, (rank + 1) % ranks};
  };
  schedule.add_phase().add(Exchange{ranks, send, collective == Collective::reduce});
}

Schedule make_uneven_schedule(int ranks, const UnevenTraffic& traffic) {
  const UnevenPairs pairs{ranks, traffic};
  std::vector<double> sent(ranks);
  std::vector<double> received(ranks);
  pairs.transfers([&](const Transfer& each) {
    sent[each.from.index] += each.blocks.count;
    received[each.to.index] += each.blocks.count;
  });
  Schedule schedule{.collective = Collective::alltoall,
                    .ranks = ranks,
                    .shares = traffic.shares,
                    .kernel_passes = std::max(std::ranges::max(sent), std::ranges::max(received)) / traffic.shares};
  schedule.add_phase().add(pairs);
  return schedule;
}

}  // namespace ringside
