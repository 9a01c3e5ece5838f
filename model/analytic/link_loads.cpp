#include "model/analytic/link_loads.hpp"

#include <algorithm>
#include <map>

namespace ringside {

LinkLoads::LinkLoads(const Router& router)
    : router_{router}, links_(router.topology().links().size()), ranks_(router.communicator().ranks()) {}

void LinkLoads::add_half(const std::vector<LinkShare>& half, double blocks, bool reduces) {
  for (const auto& [link, weight] : half) {
    links_[link].blocks += weight * blocks;
    if (reduces) links_[link].reduced += weight * blocks;
  }
  staged_ = staged_ || route_.staged;
}

Transport LinkLoads::add(const Flow& flow) {
  router_.trace(flow.from, flow.to, flow.nic, route_);
  const double blocks = static_cast<double>(flow.blocks) * flow.messages;
  const bool gpu_reduces = flow.reduces && flow.to.is_rank();
  add_half(route_.outbound, blocks, gpu_reduces);
  add_half(route_.inbound, blocks, gpu_reduces);
  largest_message_ = std::max(largest_message_, flow.blocks);
  uses_multicast_ = uses_multicast_ || flow.to.kind == Endpoint::Kind::nvswitch;

  const double remote = route_.transport == Transport::network ? 1 : 0;
  if (flow.from.is_rank()) {
    ranks_[flow.from.index].sends += 1;
    ranks_[flow.from.index].network_sends += remote;
  }
  if (flow.to.is_rank()) {
    RankTotal& receiver = ranks_[flow.to.index];
    receiver.receives += 1;
    receiver.network_receives += remote;
    if (gpu_reduces) receiver.reduced += blocks;
  }
  return route_.transport;
}

Chain LinkLoads::add_remote_pairs(Rank rank, Rank peer_host, int hosts, NicChoice nic) {
  if (hosts == 0) return {};
  const int slots = router_.communicator().slots();
  for (Rank peer = peer_host; peer < peer_host + slots; ++peer) {
    router_.trace({rank}, {peer}, nic, route_);
    add_half(route_.outbound, hosts, false);
    router_.trace({peer}, {rank}, nic, route_);
    add_half(route_.inbound, hosts, false);
  }
  const int peers = hosts * slots;
  RankTotal& total = ranks_[rank];
  total.sends += peers;
  total.receives += peers;
  if (route_.transport == Transport::network) {
    total.network_sends += peers;
    total.network_receives += peers;
  }
  return Chain::of(route_.transport);
}

Chain LinkLoads::add_all_pairs(NicChoice nic) {
  const Communicator& communicator = router_.communicator();
  const int slots = communicator.slots();
  const int hosts = static_cast<int>(communicator.hosts.size());
  // Hosts are named by their first ranks.
  std::map<int, std::vector<Rank>> domains;
  for (Rank host = 0; host < communicator.ranks(); host += slots) domains[router_.domain_of(host)].push_back(host);

  largest_message_ = std::max(largest_message_, 1);
  Chain slowest;
  for (const auto& [domain, members] : domains) {
    const Rank outsider =
        (domain == domains.begin()->first ? domains.rbegin()->second : domains.begin()->second).front();
    const int insiders = static_cast<int>(members.size());
    for (const Rank host : members) {
      const Rank neighbour = host == members.front() ? members.back() : members.front();
      for (Rank rank = host; rank < host + slots; ++rank) {
        for (Rank peer = host; peer < host + slots; ++peer) {
          if (peer != rank) slowest = longer(slowest, Chain::of(add({.from = {rank}, .to = {peer}, .nic = nic})));
        }
        slowest = longer(slowest, add_remote_pairs(rank, neighbour, insiders - 1, nic));
        slowest = longer(slowest, add_remote_pairs(rank, outsider, hosts - insiders, nic));
      }
    }
  }
  return slowest;
}

}  // namespace ringside
