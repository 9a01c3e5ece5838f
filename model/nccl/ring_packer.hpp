#pragma once

// The inner step of the ring search: fits as many rings of one rate as it can into an island's links, by depth-first
// search with backtracking.

#include <cstdint>
#include <vector>

#include "model/algorithms/layout.hpp"
#include "model/nccl/link_assumptions.hpp"
#include "model/routing/router.hpp"

namespace ringside {

class RingPacker {
 public:
  /// From which GPU a ring may leave the island: it does not leave; one near any NIC; one near the NIC by which it
  /// entered; also one that reaches that NIC by PXN; or any.
  enum class Exit : std::uint8_t { none, near_any_nic, near_same_nic, relay_to_same_nic, anywhere };

  /// Half of the 32 channels that NCCL had before 2.25, since it runs each ring that it finds twice.
  static constexpr int most_rings = 16;
  static constexpr double rounding = 1e-6;

  RingPacker(const Router& router, const LinkAssumptions& assumptions, const Island& island, Exit exit);

  [[nodiscard]] static NicChoice nic_choice(Exit exit);

  /// May give up early where it cannot find more than `to_beat` rings.
  [[nodiscard]] std::vector<std::vector<int>> pack(Bandwidth rate, PathType worst_local, int to_beat) const;

 private:
  class Attempt;

  /// The links of a hop, as indices into `capacities_`.
  struct Hop {
    std::vector<LinkShare> links;
    PathType type = PathType::net;
  };

  /// A way to start and end a ring, with the links that join its ends: the network legs, or the closing hop.
  struct Ends {
    int entry = 0;
    int exit = 0;
    Hop closure;
  };

  [[nodiscard]] Hop compact(const Route& route) const;
  [[nodiscard]] const Hop& hop(int from, int to) const;
  void add_ends(int entry, int last, Exit exit);

  const Router& router_;
  const LinkAssumptions& assumptions_;
  Island island_;
  bool closed_;
  bool switched_;  ///< every hop goes through one NVSwitch, so the order inside a ring cannot matter
  std::vector<Ends> ends_;
  // Filled on demand: a large NVLink domain has many pairs, of which the search visits few.
  mutable std::vector<Hop> hops_;
  mutable std::map<LinkId, LinkId> index_of_link_;
  mutable std::vector<Bandwidth> capacities_;
};

}  // namespace ringside
