#pragma once

// Routes a schedule's traffic and sums it on each link, in blocks.

#include <vector>

#include "model/analytic/link_totals.hpp"
#include "model/routing/router.hpp"
#include "model/schedule/pattern.hpp"

namespace ringside {

/// Several communicators may add their traffic to the same links.
class LinkLoads final : public DemandSink {
 public:
  struct RankTotal {
    int sends = 0;  ///< flows, not blocks
    int receives = 0;
    int network_sends = 0;
    int network_receives = 0;
    double reduced = 0;  ///< blocks
  };

  struct Summary {
    int largest_message = 0;
    double connections = 0;
    double messages = 0;
    bool staged = false;
    bool uses_multicast = false;
    bool uses_switch = false;  ///< of either kind, as an endpoint
  };

  struct Options {
    PathSpread spread;
    int communicators = 1;
    bool counts_connections = false;  ///< on each link
  };

  LinkLoads(const Router& router, Options options);
  explicit LinkLoads(const Router& router) : LinkLoads{router, Options{}} {}

  /// Switches to another communicator, and resets the totals by rank. One of its blocks counts as `block` blocks.
  void use(const Router& router, double block);
  /// Whether the flows that follow use connections that were already counted.
  void reuse_connections(bool reuse) { reusing_ = reuse; }
  /// Starts again, in the same memory.
  void clear(Options options);

  Chain add(const Flow& flow) override;
  Chain add_all_pairs(NicChoice nic) override;
  Chain add_islands(std::span<const Island> islands, const std::function<Chain(int)>& add_island) override;

  [[nodiscard]] const LinkTotals& links() const { return links_; }
  /// On each link, weighted by their shares. Empty unless the options ask for it.
  [[nodiscard]] const std::vector<double>& connections() const { return connections_; }
  /// In no order.
  [[nodiscard]] const std::vector<RankTotal>& ranks() const { return ranks_; }
  [[nodiscard]] const Summary& summary() const { return summary_; }

 private:
  /// What the flows inside one island add. Its ranks and hosts count from its first.
  struct IslandLoad {
    Island island;
    std::vector<std::vector<std::pair<LinkId, LinkTotal>>> hosts;
    std::vector<RankTotal> ranks;
    double connections = 0;
    double messages = 0;
  };

  void load_links(LinkTotal load);
  [[nodiscard]] RankTotal& total_of(Rank rank);
  [[nodiscard]] int whole_hosts_of(const Island& island) const;
  [[nodiscard]] bool are_alike(const Island& a, const Island& b) const;
  [[nodiscard]] IslandLoad take_load(const Island& island);
  void add_load(const IslandLoad& load, const Island& island);
  [[nodiscard]] Chain add_pairs(Rank first, int count, NicChoice nic);
  /// The fast path for a hop within a host, which needs no route traced. Returns nothing for any other hop.
  [[nodiscard]] std::optional<Transport> load_within_host(const Flow& flow, LinkTotal load);
  /// The same for a hop over the network.
  [[nodiscard]] bool load_across_network(const Flow& flow, LinkTotal load);
  [[nodiscard]] Chain load_route(const Flow& flow, LinkTotal load);
  [[nodiscard]] Chain load_hop(const Flow& flow, LinkTotal load);
  void load_leg(Rank rank, const NicLeg& leg, LinkTotal load);

  const Router* router_;
  Options options_;
  LinkTotals links_;
  std::vector<double> connections_;
  std::vector<RankTotal> ranks_;
  Summary summary_;
  Route route_;
  double block_ = 1;
  bool reusing_ = false;
};

}  // namespace ringside
