#pragma once

#include <optional>
#include <vector>

#include "model/routing/communicator.hpp"
#include "model/routing/nic_access.hpp"

namespace ringside {

/// The links of one hop, split at the switch where it turns. Each half depends only on its own host and on the other
/// end's slot, which lets all-pairs traffic be counted by host instead of by pair.
struct Route {
  Transport transport = Transport::gpu_link;
  PathType type = PathType::loc;
  bool staged = false;
  std::vector<LinkShare> outbound;
  std::vector<LinkShare> inbound;

  /// Both halves.
  [[nodiscard]] std::vector<LinkShare> links() const;
  void clear();
};

/// Routes between the ranks of a communicator. The topology must outlive it.
class Router {
 public:
  Router(const Topology& topology, Communicator communicator, const TransportRules& rules, int hosts_per_domain);

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] bool has_network() const { return nic_access_.has_value(); }
  /// Requires `has_network`.
  [[nodiscard]] const NicAccess& nics() const;
  /// The same number for hosts that reach each other over NVLink.
  [[nodiscard]] int domain_of(Rank rank) const { return communicator_.host_of(rank) / hosts_per_domain_; }
  [[nodiscard]] Transport transport(Rank from, Rank to) const;
  [[nodiscard]] bool joined_by_nvswitch(Rank from, Rank to) const {
    return !switch_links_.empty() && transport(from, to) == Transport::gpu_link;
  }

  /// Overwrites `route`, whose memory is reused. At least one end is a rank.
  void trace(Endpoint from, Endpoint to, NicChoice choice, Route& route) const;
  /// Only the first or the second half of a hop over the network, without the links between switches.
  void trace_exit(Rank from, int receiver_slot, NicChoice choice, Route& route) const;
  void trace_entry(Rank to, Route& route) const;

 private:
  struct LocalPath {
    Transport transport = Transport::network;
    Path path;
  };

  [[nodiscard]] LocalPath find_local_path(int from_gpu, int to_gpu, const TransportRules& rules) const;
  [[nodiscard]] const LocalPath& local_path(Rank from, Rank to) const;
  [[nodiscard]] LinkId switch_link(Rank rank) const;
  void add_leg(const NicLeg& leg, Rank rank, std::vector<LinkShare>& half, Route& route) const;
  void trace_network(Rank from, Rank to, NicChoice choice, Route& route) const;
  void trace_to_switch(Endpoint from, Endpoint to, Route& route) const;

  const Topology& topology_;
  Communicator communicator_;
  HostPaths paths_;
  int hosts_per_domain_;
  std::vector<LocalPath> local_paths_;
  std::vector<LinkId> switch_links_;
  std::optional<NicAccess> nic_access_;
};

}  // namespace ringside
