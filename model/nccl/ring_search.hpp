#pragma once

// Finds the rings that NCCL would build through an island, and their rate.

#include <vector>

#include "model/algorithms/layout.hpp"
#include "model/nccl/link_assumptions.hpp"
#include "model/nccl/settings.hpp"
#include "model/routing/router.hpp"

namespace ringside {

/// Rings of one rate that fit through an island together.
struct RingSet {
  std::vector<std::vector<int>> orders;  ///< as in IslandDesign
  Bandwidth rate;                        ///< of each
  NicChoice exit = NicChoice::own;
};

struct RingQuery {
  Island island;
  bool crosses_network = false;  ///< rings then enter and leave through NICs instead of closing
  CrossNic cross_nic = CrossNic::if_faster;
};

/// Does what NCCL's topology search does: using the best types of path that allow any ring, it finds the rate and the
/// rings that carry the most in total within the assumed capacity of every link. The effort is bounded.
[[nodiscard]] RingSet search_rings(const Router& router, const LinkAssumptions& assumptions, const RingQuery& query);

}  // namespace ringside
