#pragma once

// Finds the links that a transfer between two ranks crosses, inside the hosts and across the fabric.

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "model/cluster_model.hpp"
#include "model/routing/communicator.hpp"
#include "model/routing/outages.hpp"

namespace ringside {

/// The links of one hop. Its two ends depend only on their own host and on the other end's slot, which lets all-pairs
/// traffic be counted by host instead of by pair.
struct Route {
  Transport transport = Transport::gpu_link;
  PathType type = PathType::loc;
  bool staged = false;
  Seconds delay;  ///< what its links add to the usual latency
  std::vector<LinkShare> links;

  void clear();
};

/// The latency that links add. It adds up along a path, and a message that is spread over several waits for the last.
struct PathDelay {
  Seconds mean;
  Seconds longest;  ///< of one link

  [[nodiscard]] Seconds total() const { return std::max(mean, longest); }
  friend PathDelay operator+(PathDelay a, PathDelay b) { return {a.mean + b.mean, std::max(a.longest, b.longest)}; }
};

/// How a connection crosses the fabric: on `paths` hashed paths (ECMP), or with 0, spread over all of them.
struct PathSpread {
  int paths = 0;
  std::uint64_t key = 0;  ///< tells apart the seeds, and the connections of one pair of ranks

  [[nodiscard]] PathSpread of_stripe(int stripe) const;
};

/// The two ends of a hop over the network.
struct NicLegs {
  const NicLeg* out = nullptr;
  const NicLeg* in = nullptr;
};

/// Host routes and outages, computed once for all the routers of a job.
class RouteCache {
 public:
  RouteCache(SharedCluster cluster, TransportRules rules);

  [[nodiscard]] const HostRoutes& host_routes(const std::vector<int>& gpus, const HostOutage& loss);
  [[nodiscard]] const Outages& outages(const std::vector<int>& hosts, bool uses_network);

 private:
  friend class Router;

  SharedCluster cluster_;
  const Topology& topology_;
  TransportRules rules_;
  int hosts_per_domain_;
  std::map<std::vector<LinkId>, HostPaths> host_paths_;  ///< by the lost GPU links
  std::map<std::pair<std::vector<int>, HostOutage>, HostRoutes> host_routes_;
  std::map<std::pair<std::vector<int>, bool>, Outages> outages_;
};

/// Routes between the ranks of a communicator. It starts out as NCCL's search sees the cluster: with healthy hosts,
/// and no links between switches.
class Router {
 public:
  Router(std::shared_ptr<RouteCache> route_cache, Communicator communicator, std::uint64_t identity);

  /// From now on, routes cross the fabric and avoid dead links. Returns the ranks that are cut off; routing requires
  /// that there are none.
  [[nodiscard]] std::vector<Rank> apply_outages(bool uses_network);

  [[nodiscard]] const Topology& topology() const { return route_cache_->topology_; }
  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  /// Of the communicator's host with this index.
  [[nodiscard]] const HostRoutes& routes_of(int host) const { return *hosts_[host]; }
  [[nodiscard]] bool has_network() const { return healthy_.front()->has_network(); }
  /// Those of this rank's host, were it healthy. Requires `has_network`.
  [[nodiscard]] const NicAccess& nics(Rank rank = 0) const { return healthy_of(rank).nics(); }
  /// The same number for hosts that reach each other over NVLink.
  [[nodiscard]] int domain_of(Rank rank) const { return communicator_.host_of(rank) / route_cache_->hosts_per_domain_; }
  /// On healthy hosts.
  [[nodiscard]] Transport transport(Rank from, Rank to) const;
  [[nodiscard]] bool joined_by_nvswitch(Rank from, Rank to) const {
    return healthy_.front()->has_nvswitch() && transport(from, to) == Transport::gpu_link;
  }
  [[nodiscard]] bool can_multicast() const;
  [[nodiscard]] bool has_delays() const { return route_cache_->cluster_->has_delays(); }

  /// Overwrites `route`, whose memory is reused. At least one end is a rank.
  void trace(Endpoint from, Endpoint to, NicChoice choice, Route& route, PathSpread spread = {}) const;
  /// The three parts of a hop over the network: up to the first switch, from the last, and between the two.
  /// `receiver_slot` is one of the sender's host.
  const NicLeg& trace_exit(Rank from, int receiver_slot, NicChoice choice, Route& route) const;
  const NicLeg& trace_entry(Rank to, Route& route) const;
  void add_crossing(Rank from, Rank to, NicLegs legs, Route& route, PathSpread spread) const;
  [[nodiscard]] NicLegs legs_between(Rank from, Rank to, NicChoice choice) const;
  [[nodiscard]] PathDelay delay_of(std::span<const LinkShare> links) const;

  /// The slot on the sender's host whose NICs are on the receiver's rail, or else the sender's own.
  [[nodiscard]] int slot_on_rail(Rank from, Rank to) const;
  [[nodiscard]] bool has_rails_apart() const { return rails_apart_; }
  /// The choice itself, unless the fabric does not join the rails, so that traffic must stay on one.
  [[nodiscard]] NicChoice possible(NicChoice choice) const { return rails_apart_ ? NicChoice::rail : choice; }
  /// The switch of a NIC of the communicator's host with this index.
  [[nodiscard]] DeviceId edge_of(int host, int nic) const {
    return topology().edge_of(communicator_.hosts()[host], nic);
  }
  [[nodiscard]] bool crosses_fabric() const { return fabric_ != nullptr; }
  /// Requires `crosses_fabric`.
  [[nodiscard]] const FabricRoutes& fabric() const { return *fabric_; }
  [[nodiscard]] std::uint64_t identity() const { return identity_; }

 private:
  [[nodiscard]] const HostRoutes& healthy_of(Rank rank) const {
    return *healthy_[communicator_.gpu_set_of(communicator_.index_of(rank))];
  }
  void add_leg(const NicLeg& leg, Rank rank, Route& route) const;
  void add_switch_leg(Rank rank, bool upward, Route& route) const;
  void trace_ranks(Rank from, Rank to, NicChoice choice, Route& route, PathSpread spread) const;
  void trace_to_switch(Endpoint from, Endpoint to, Route& route) const;

  std::shared_ptr<RouteCache> route_cache_;
  Communicator communicator_;
  std::uint64_t identity_;
  std::vector<const HostRoutes*> healthy_;  ///< for each set of GPUs
  std::vector<const HostRoutes*> hosts_;
  const FabricRoutes* fabric_ = nullptr;
  bool rails_apart_ = false;
};

}  // namespace ringside
