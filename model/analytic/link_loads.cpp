#include "model/analytic/link_loads.hpp"

#include <algorithm>

#include "model/analytic/remote_pairs.hpp"

namespace ringside {
namespace {

/// Up to here, all-to-all traffic under ECMP is routed pair by pair; beyond, it is estimated. A judgement: the exact
/// way costs ranks squared, and is still quick for one communicator of 512 ranks.
constexpr double most_hashed_pairs = 512.0 * 512;
/// A judgement, which affects only speed: enough pending loads for their prefetches to overlap.
constexpr std::size_t batch_size = 256;

}  // namespace

LinkLoads::LinkLoads(const Router& router, Options options)
    : router_{&router},
      options_{options},
      links_(router.topology().links().size()),
      connections_(options.counts_connections ? links_.size() : 0),
      ranks_(router.communicator().ranks()) {}

void LinkLoads::use(const Router& router, double block) {
  router_ = &router;
  block_ = block;
  ranks_.assign(router.communicator().ranks(), {});
}

void LinkLoads::settle() const {
  for (const auto& [link, more] : pending_)
    links_[link] = {links_[link].blocks + more.blocks, links_[link].reduced + more.reduced};
  pending_.clear();
}

void LinkLoads::clear(Options options) {
  options_ = options;
  pending_.clear();
  std::ranges::fill(links_, LinkTotal{});
  connections_.assign(options.counts_connections ? links_.size() : 0, 0);
  summary_ = {};
}

std::optional<Transport> LinkLoads::load_within_host(const Flow& flow, LinkTotal load) {
  if (!flow.from.is_rank() || !flow.to.is_rank() || options_.counts_connections || router_->has_delays())
    return std::nullopt;
  const Communicator& communicator = router_->communicator();
  const int host = communicator.index_of(flow.from.index);
  const int slot = flow.from.index - communicator.first_rank(host);
  const int peer = slot + flow.to.index - flow.from.index;
  if (peer < 0 || peer >= communicator.slots_of(host)) return std::nullopt;
  const auto& [transport, path] = router_->routes_of(host).local(slot, peer);
  if (transport == Transport::network) return std::nullopt;
  for (const LinkId link : path.links) defer(router_->topology().on_host(communicator.hosts()[host], link), load);
  return transport;
}

Chain LinkLoads::load_route(const Flow& flow, LinkTotal load) {
  router_->trace(flow.from, flow.to, flow.nic, route_, options_.spread.of_stripe(flow.stripe));
  for (const auto& [link, weight] : route_.links) {
    defer(link, {weight * load.blocks, weight * load.reduced});
    if (options_.counts_connections && !reusing_) connections_[link] += weight;
  }
  summary_.staged = summary_.staged || route_.staged;
  return Chain::of(route_.transport, route_.delay);
}

Chain LinkLoads::add(const Flow& flow) {
  const double blocks = block_ * flow.blocks * flow.messages;
  const double reduced = flow.reduces && flow.to.is_rank() ? blocks : 0;
  const std::optional<Transport> local = load_within_host(flow, {blocks, reduced});
  const Chain hop = local ? Chain::of(*local) : load_route(flow, {blocks, reduced});
  if (pending_.size() >= batch_size) settle();
  summary_.largest_message = std::max(summary_.largest_message, flow.blocks);
  summary_.connections += reusing_ ? 0 : 1;
  summary_.messages += flow.messages;
  summary_.uses_multicast = summary_.uses_multicast || flow.to.kind == Endpoint::Kind::nvswitch;
  summary_.uses_switch = summary_.uses_switch || !flow.to.is_rank();

  const int remote = hop.hops[Transport::network];
  if (flow.from.is_rank()) {
    ranks_[flow.from.index].sends += 1;
    ranks_[flow.from.index].network_sends += remote;
  }
  if (flow.to.is_rank()) {
    RankTotal& receiver = ranks_[flow.to.index];
    receiver.receives += 1;
    receiver.network_receives += remote;
    receiver.reduced += reduced;
  }
  return hop;
}

Chain LinkLoads::add_pairs(Rank first, int count, NicChoice nic) {
  Chain slowest;
  for (Rank from = first; from < first + count; ++from) {
    for (Rank to = first; to < first + count; ++to) {
      if (to != from) slowest = longer(slowest, add({.from = {from}, .to = {to}, .nic = nic}));
    }
  }
  return slowest;
}

Chain LinkLoads::add_all_pairs(NicChoice nic) {
  const int ranks = router_->communicator().ranks();
  const int slots = router_->communicator().slots_of(0);
  const double pairs = static_cast<double>(ranks) * ranks * options_.communicators;
  // Only like hosts can be counted by host; other communicators take time with the square of their ranks.
  if (!router_->communicator().is_regular()) return add_pairs(0, ranks, nic);
  if (ranks == slots || (options_.spread.paths > 0 && pairs <= most_hashed_pairs)) return add_pairs(0, ranks, nic);

  Chain slowest;
  for (Rank first = 0; first < ranks; first += slots) slowest = longer(slowest, add_pairs(first, slots, nic));
  const RemotePairs remote = load_remote_pairs(*router_, nic, options_.spread, [&](LinkId link, double blocks) {
    links_[link].blocks += blocks;
    if (options_.counts_connections) connections_[link] += blocks;
  });
  for (Rank rank = 0; rank < ranks; ++rank) {
    RankTotal& total = ranks_[rank];
    total.sends += ranks - slots;
    total.receives += ranks - slots;
    total.network_sends += remote.hosts_across_network[rank / slots] * slots;
    total.network_receives += remote.hosts_across_network[rank / slots] * slots;
  }
  summary_.largest_message = std::max(summary_.largest_message, 1);
  summary_.connections += static_cast<double>(ranks) * (ranks - slots);
  summary_.messages += static_cast<double>(ranks) * (ranks - slots);
  summary_.staged = summary_.staged || remote.staged;
  return longer(slowest, remote.slowest);
}

}  // namespace ringside
