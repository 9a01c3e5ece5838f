#pragma once

// Where a communicator's ranks are, as algorithms need it: the islands, the order of GPUs in each channel, and the
// heads, which are the GPUs that carry an island's traffic to and from its NICs.

#include <vector>

#include "model/schedule/patterns.hpp"

namespace ringside {

/// How channels cross islands of one shape. Ranks count from the island's first.
struct IslandDesign {
  /// For each distinct channel, the GPUs from the one that receives from the network to the one that sends.
  std::vector<std::vector<int>> orders;
  /// One GPU for each NIC; all GPUs where there is no network.
  std::vector<int> heads;
};

struct Layout {
  std::vector<Island> islands;
  std::vector<IslandDesign> designs;
  NicChoice ring_exit = NicChoice::own;

  [[nodiscard]] int ranks() const { return islands.back().first + islands.back().size; }
  [[nodiscard]] int island_count() const { return static_cast<int>(islands.size()); }
  /// After this many, channels repeat.
  [[nodiscard]] int distinct_channels() const;
  /// The number of heads that every island has.
  [[nodiscard]] int head_count() const;
  [[nodiscard]] bool every_rank_is_a_head() const;

  [[nodiscard]] Rank head(const Island& island, int index) const;
  [[nodiscard]] std::vector<Rank> order(const Island& island, int channel) const;
  /// The same, counted from the island's first rank.
  [[nodiscard]] const std::vector<int>& local_order(const Island& island, int channel) const;
};

/// The islands joined by one of NCCL's two complementary binary trees: each with its parent, parents first. The root
/// comes first and is its own parent.
[[nodiscard]] std::vector<std::pair<int, int>> binary_tree(int islands, bool second);

}  // namespace ringside
