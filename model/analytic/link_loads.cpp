#include "model/analytic/link_loads.hpp"

#include <algorithm>
#include <utility>

#include "model/analytic/remote_pairs.hpp"

namespace ringside {
namespace {

/// Up to here, all-to-all traffic under ECMP is routed pair by pair; beyond, it is estimated. A judgement: the exact
/// way costs ranks squared, and is still quick for one communicator of 512 ranks.
constexpr double most_hashed_pairs = 512.0 * 512;

}  // namespace

LinkLoads::LinkLoads(const Router& router, Options options)
    : router_{&router},
      options_{options},
      links_{router.topology()},
      connections_(options.counts_connections ? router.topology().link_count() : 0),
      ranks_(router.communicator().ranks()) {}

void LinkLoads::use(const Router& router, double block) {
  router_ = &router;
  block_ = block;
  ranks_.assign(router.communicator().ranks(), {});
}

LinkLoads::RankTotal& LinkLoads::total_of(Rank rank) {
  // Slot by slot: a channel uses the same slot of every host, which so stay together in the cache.
  const Communicator& communicator = router_->communicator();
  if (!communicator.is_regular()) return ranks_[rank];
  return ranks_[communicator.slot_of(rank) * communicator.hosts().size() + communicator.index_of(rank)];
}

void LinkLoads::load_leg(Rank rank, const NicLeg& leg, LinkTotal load) {
  links_.add(router_->communicator().host_of(rank), leg, load);
  summary_.staged = summary_.staged || leg.staged;
}

void LinkLoads::clear(Options options) {
  options_ = options;
  links_.clear();
  connections_.assign(options.counts_connections ? router_->topology().link_count() : 0, 0);
  summary_ = {};
}

std::optional<Transport> LinkLoads::load_within_host(const Flow& flow, LinkTotal load) {
  const Communicator& communicator = router_->communicator();
  const int host = communicator.index_of(flow.from.index);
  const int slot = flow.from.index - communicator.first_rank(host);
  const int peer = slot + flow.to.index - flow.from.index;
  if (peer < 0 || peer >= communicator.slots_of(host)) return std::nullopt;
  const auto& [transport, path] = router_->routes_of(host).local(slot, peer);
  if (transport == Transport::network) return std::nullopt;
  for (const LinkId link : path.links) links_.add(communicator.hosts()[host], link, load);
  return transport;
}

void LinkLoads::load_links(LinkTotal load) {
  for (const auto& [link, weight] : route_.links) links_.add(link, {load.blocks * weight, load.reduced * weight});
}

bool LinkLoads::load_across_network(const Flow& flow, LinkTotal load) {
  const Rank from = flow.from.index;
  const Rank to = flow.to.index;
  if (router_->domain_of(from) == router_->domain_of(to)) return false;
  const NicLegs legs = router_->legs_between(from, to, flow.nic);
  load_leg(from, *legs.out, load);
  load_leg(to, *legs.in, load);
  if (options_.spread.paths == 0 && router_->crosses_fabric()) {
    const Communicator& communicator = router_->communicator();
    for_each_nic_pair(*legs.out, *legs.in, [&](int sender, int receiver, double weight) {
      links_.add_crossing(router_->fabric(), router_->edge_of(communicator.index_of(from), sender),
                          router_->edge_of(communicator.index_of(to), receiver),
                          {load.blocks * weight, load.reduced * weight});
    });
    return true;
  }
  route_.clear();
  router_->add_crossing(from, to, legs, route_, options_.spread.of_stripe(flow.stripe));
  load_links(load);
  return true;
}

Chain LinkLoads::load_route(const Flow& flow, LinkTotal load) {
  router_->trace(flow.from, flow.to, flow.nic, route_, options_.spread.of_stripe(flow.stripe));
  load_links(load);
  if (options_.counts_connections && !reusing_) {
    for (const auto& [link, weight] : route_.links) connections_[link] += weight;
  }
  summary_.staged = summary_.staged || route_.staged;
  return Chain::of(route_.transport, route_.delay);
}

Chain LinkLoads::load_hop(const Flow& flow, LinkTotal load) {
  if (flow.from.is_rank() && flow.to.is_rank() && !options_.counts_connections && !router_->has_delays()) {
    if (const std::optional<Transport> local = load_within_host(flow, load)) return Chain::of(*local);
    if (load_across_network(flow, load)) return Chain::of(Transport::network);
  }
  return load_route(flow, load);
}

Chain LinkLoads::add(const Flow& flow) {
  const double blocks = block_ * flow.blocks * flow.messages;
  const double reduced = flow.reduces && flow.to.is_rank() ? blocks : 0;
  const Chain hop = load_hop(flow, {blocks, reduced});
  summary_.largest_message = std::max(summary_.largest_message, flow.blocks);
  summary_.connections += reusing_ ? 0 : 1;
  summary_.messages += flow.messages;
  summary_.uses_multicast = summary_.uses_multicast || flow.to.kind == Endpoint::Kind::nvswitch;
  summary_.uses_switch = summary_.uses_switch || !flow.to.is_rank();

  const int remote = hop.hops[Transport::network];
  if (flow.from.is_rank()) {
    RankTotal& sender = total_of(flow.from.index);
    sender.sends += 1;
    sender.network_sends += remote;
  }
  if (flow.to.is_rank()) {
    RankTotal& receiver = total_of(flow.to.index);
    receiver.receives += 1;
    receiver.network_receives += remote;
    receiver.reduced += reduced;
  }
  return hop;
}

/// 0 for an island that has only a part of a host.
int LinkLoads::whole_hosts_of(const Island& island) const {
  const Communicator& communicator = router_->communicator();
  const int first = communicator.index_of(island.first);
  const int end = communicator.index_of(island.first + island.size - 1) + 1;
  return communicator.first_rank(end) - communicator.first_rank(first) == island.size ? end - first : 0;
}

bool LinkLoads::are_alike(const Island& a, const Island& b) const {
  const Communicator& communicator = router_->communicator();
  const int hosts = whole_hosts_of(a);
  if (a.design != b.design || a.size != b.size || hosts != whole_hosts_of(b)) return false;
  for (int host = 0; host < hosts; ++host) {
    if (&router_->routes_of(communicator.index_of(a.first) + host) !=
        &router_->routes_of(communicator.index_of(b.first) + host))
      return false;
  }
  return true;
}

/// Leaves nothing on the island's links and ranks, and none of any island's connections and messages.
LinkLoads::IslandLoad LinkLoads::take_load(const Island& island) {
  IslandLoad load{.island = island,
                  .connections = std::exchange(summary_.connections, 0),
                  .messages = std::exchange(summary_.messages, 0)};
  const Communicator& communicator = router_->communicator();
  for (const int host :
       std::span{communicator.hosts()}.subspan(communicator.index_of(island.first), whole_hosts_of(island)))
    load.hosts.push_back(links_.take(host));
  for (int place = 0; place < island.size; ++place)
    load.ranks.push_back(std::exchange(total_of(island.first + place), {}));
  return load;
}

void LinkLoads::add_load(const IslandLoad& load, const Island& island) {
  const Communicator& communicator = router_->communicator();
  const std::span hosts = std::span{communicator.hosts()}.subspan(communicator.index_of(island.first));
  for (std::size_t index = 0; index < load.hosts.size(); ++index) {
    for (const auto& [link, total] : load.hosts[index]) links_.add(hosts[index], link, total);
  }
  for (int place = 0; place < island.size; ++place) {
    RankTotal& total = total_of(island.first + place);
    const RankTotal& more = load.ranks[place];
    total.sends += more.sends;
    total.receives += more.receives;
    total.network_sends += more.network_sends;
    total.network_receives += more.network_receives;
    total.reduced += more.reduced;
  }
  summary_.connections += load.connections;
  summary_.messages += load.messages;
}

Chain LinkLoads::add_islands(std::span<const Island> islands, const std::function<Chain(int)>& add_island) {
  const bool can_copy = islands.size() > 1 && !options_.counts_connections && !router_->has_delays();
  std::vector<IslandLoad> known;
  Chain longest;
  for (int index = 0; index < std::ssize(islands); ++index) {
    const Island& island = islands[index];
    const auto like =
        std::ranges::find_if(known, [&](const IslandLoad& each) { return are_alike(each.island, island); });
    if (like != known.end()) {
      add_load(*like, island);
    } else if (can_copy && whole_hosts_of(island) > 0) {
      const IslandLoad earlier = take_load(island);
      longest = longer(longest, add_island(index));
      IslandLoad own = take_load(island);
      add_load(earlier, island);
      add_load(own, island);
      // A way round a dead link may lead over the fabric, whose loads are not copied.
      if (std::ranges::count(own.ranks, 0, &RankTotal::network_sends) == island.size) known.push_back(std::move(own));
    } else {
      longest = longer(longest, add_island(index));
    }
  }
  return longest;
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
    links_.add(link, {blocks});
    if (options_.counts_connections) connections_[link] += blocks;
  });
  for (Rank rank = 0; rank < ranks; ++rank) {
    RankTotal& total = total_of(rank);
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
