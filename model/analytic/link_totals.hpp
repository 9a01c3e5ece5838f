#pragma once

// The traffic on each link of a cluster, in blocks.

#include <array>
#include <unordered_map>
#include <vector>

#include "model/routing/nic_access.hpp"
#include "topology/fabric/routes.hpp"

namespace ringside {

struct LinkTotal {
  double blocks = 0;
  double reduced = 0;  ///< of them, those that are reduced on arrival

  void add(LinkTotal more, double weight = 1) {
    blocks += more.blocks * weight;
    reduced += more.reduced * weight;
  }
  bool operator==(const LinkTotal&) const = default;
};

/// Most hosts of a large job are loaded alike. So a host has only a place in a tree of the loads that were added to it
/// in turn, which it shares with all that had the same. That keeps the traffic of 100,000 GPUs in the processor's
/// cache.
class LinkTotals {
 public:
  /// The topology, and each leg that is added, must outlive it.
  explicit LinkTotals(const Topology& topology);

  void add(LinkId link, LinkTotal load);
  void add(int host, LinkId link_of_first_host, LinkTotal load) { add(host, {nullptr, link_of_first_host, load}); }
  void add(int host, const NicLeg& leg, LinkTotal load) { add(host, {&leg, 0, load}); }
  /// Over all paths between two switches.
  void add_crossing(const FabricRoutes& routes, DeviceId entry, DeviceId exit, LinkTotal load);
  [[nodiscard]] LinkTotal of(LinkId link) const;

  /// Removes and returns a host's traffic, by the links of host 0.
  [[nodiscard]] std::vector<std::pair<LinkId, LinkTotal>> take(int host);
  void clear();

  /// The loaded links in the order of their ids. With `only_rivals`, plain hosts that repeat an earlier one are left
  /// out.
  [[nodiscard]] std::vector<LinkId> loaded(bool only_rivals) const;

 private:
  struct Addition {
    const NicLeg* leg = nullptr;  ///< or else one link
    LinkId link = 0;
    LinkTotal load;

    void apply(std::vector<LinkTotal>& totals) const;
    bool operator==(const Addition&) const = default;
  };
  /// Step 0 is the root, where no load is added, and stands for none among the children.
  struct Step {
    Addition addition;
    int parent = 0;
    int first_child = 0;
    int next_sibling = 0;
  };
  struct Crossing {
    DeviceId entry = 0;
    DeviceId exit = 0;
    LinkTotal load;
  };
  /// A judgement that affects only speed: a host has no more NICs.
  static constexpr std::size_t most_pending = 64;

  void add(int host, const Addition& addition);
  void route(Crossing& crossing) const;
  void route_pending() const;
  [[nodiscard]] const std::vector<LinkTotal>& totals_of(int host) const;

  const Topology& topology_;
  std::vector<Step> steps_{1};
  /// By host. Once the tree is full, one that leaves it has a number below 0, and its own totals under that.
  std::vector<int> places_;
  mutable std::unordered_map<int, std::vector<LinkTotal>> totals_;  ///< by place; in the tree, made when asked for
  mutable std::vector<LinkTotal> fabric_;
  /// Neighbouring hosts mostly send between the same switches, so their loads are summed before they are routed.
  mutable std::array<Crossing, most_pending> pending_;
  mutable const FabricRoutes* routes_ = nullptr;  ///< null while nothing is pending
  mutable std::vector<LinkShare> route_;
};

}  // namespace ringside
