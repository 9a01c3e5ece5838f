#pragma once

// The schedule builder of each algorithm, for the table in algorithm.cpp. A builder gets a schedule with its
// collective, ranks and stripes set, and adds the phases.

#include "model/algorithms/algorithm.hpp"

namespace ringside {

void build_ring(Schedule& schedule, const Layout& layout);
void build_tree(Schedule& schedule, const Layout& layout);
void build_collnet_direct(Schedule& schedule, const Layout& layout);
void build_collnet_chain(Schedule& schedule, const Layout& layout);
void build_nvls(Schedule& schedule, const Layout& layout);
void build_nvls_tree(Schedule& schedule, const Layout& layout);
void build_pat(Schedule& schedule, const Layout& layout);
void build_direct(Schedule& schedule, const Layout& layout);
void build_recursive_doubling(Schedule& schedule, const Layout& layout);
void build_halving_doubling(Schedule& schedule, const Layout& layout);
void build_binomial(Schedule& schedule, const Layout& layout);
void build_bruck(Schedule& schedule, const Layout& layout);
void build_node_aware(Schedule& schedule, const Layout& layout);
void build_node_aware_halving(Schedule& schedule, const Layout& layout);
void build_one_shot(Schedule& schedule, const Layout& layout);
void build_two_shot(Schedule& schedule, const Layout& layout);
void build_multimem(Schedule& schedule, const Layout& layout);

/// A dispatch or a combine, by Direct, PerExpert or PerGpu.
[[nodiscard]] Schedule expert_schedule(Algorithm algorithm, Collective collective, const Layout& layout,
                                       const ExpertRouting& routing);

/// A phase in which each island's GPUs form a chain in each channel, and reduce to its first GPU or broadcast from it.
void add_island_chains(Schedule& schedule, const Layout& layout, bool reduces);

/// One of the two binary trees over the islands, with the rank that `member` picks from each.
[[nodiscard]] std::shared_ptr<const Tree> island_tree(const Layout& layout, bool second,
                                                      const std::function<Rank(const Island&)>& member);

/// 1, 2, 4, ... below `ranks`.
[[nodiscard]] std::vector<int> doubling_distances(int ranks);

/// The rounds of a Bruck all-gather, or of the reduce-scatter that mirrors it, for any number of ranks. The largest
/// messages go to the nearest peers.
void add_bruck_rounds(Schedule& schedule, Dependency dependency);

}  // namespace ringside
