// Direct: every message goes straight to its receiver, all at once, as NCCL runs a group of sends and receives.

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

}  // namespace ringside
