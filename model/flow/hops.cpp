#include "model/flow/hops.hpp"

#include <algorithm>

namespace ringside {
namespace {

/// A judgement that affects only speed: with fewer peers, a route is quicker traced than looked up.
constexpr int least_peers_to_share_legs = 16;

}  // namespace

void LinkResources::translate(std::vector<LinkShare>& route, const PerLinkClass<double>& efficiency) {
  for (LinkShare& share : route) {
    Entry& entry = of_link_[share.link];
    if (!entry.resource) {
      const Link& link = topology_.link(share.link);
      const double usable = efficiency[link.link_class];
      entry = {graph.add_resource(link.line_rate * link.health * usable), link.link_class, usable};
      links.emplace_back(share.link);
    }
    const double own = efficiency[entry.link_class];
    share = {entry.resource.value_or(0),
             own == entry.efficiency ? share.weight : share.weight * entry.efficiency / own};
  }
}

ResourceId LinkResources::add_pace() {
  links.emplace_back();
  return graph.add_resource({});
}

HopWriter::HopWriter(LinkResources& resources, const Router& router, const Stage& stage, const StageCosts& costs,
                     int stripes, PathSpread spread)
    : resources_{resources},
      router_{router},
      costs_{costs},
      stripes_{stripes},
      spread_{spread},
      paces_{{{costs.pace, costs.is_paced_by_connection}, {costs.network_pace}}} {
  const Communicator& communicator = router.communicator();
  for (Paces& paces : paces_) {
    if (paces.time > Seconds{} && !paces.is_by_connection)
      paces.senders.resize(static_cast<std::size_t>(communicator.ranks()) * stripes);
  }
  if (stage.network_peers < least_peers_to_share_legs || costs.is_paced_by_connection) return;
  for (Rank rank = 0; rank < communicator.ranks(); ++rank)
    receivers_.push_back({router.domain_of(rank), communicator.slot_of(rank)});
  exits_.resize(std::ranges::max(receivers_, {}, &Receiver::slot).slot + 1);
}

HopWriter::Sender* HopWriter::sender_of(const Transfer& transfer, Paces& paces) const {
  if (paces.time <= Seconds{}) return nullptr;
  return paces.is_by_connection ? &paces.senders.back()
                                : &paces.senders[transfer.from.index * stripes_ + transfer.blocks.stripe];
}

void HopWriter::pace(const Transfer& transfer, bool over_network) {
  for (Paces& paces : std::span{paces_}.first(over_network ? 2 : 1)) {
    if (paces.is_by_connection) paces.senders.emplace_back();
    Sender* sender = sender_of(transfer, paces);
    if (sender == nullptr) continue;
    if (!sender->pace) sender->pace = resources_.add_pace();
    route_.links.push_back({*sender->pace});
  }
}

void HopWriter::count(const Transfer& transfer, bool over_network, Bytes sent) {
  for (Paces& paces : std::span{paces_}.first(over_network ? 2 : 1)) {
    if (Sender* sender = sender_of(transfer, paces)) sender->sent += sent;
  }
}

void HopWriter::set_paces() {
  for (const Paces& paces : paces_) {
    Bytes most;
    for (const Sender& sender : paces.senders) most = std::max(most, sender.sent);
    for (const Sender& sender : paces.senders) {
      if (sender.pace) resources_.graph.capacities[*sender.pace] = most / paces.time;
    }
  }
}

HopWriter::Leg HopWriter::store_route(const Transfer* sender) {
  const PathDelay delay = router_.delay_of(route_.links);
  resources_.translate(route_.links, costs_.efficiency);
  if (sender != nullptr) pace(*sender, route_.transport == Transport::network);
  return {resources_.graph.add_leg(route_.links), delay};
}

std::uint32_t HopWriter::port_of(Rank rank, const NicLeg& leg) {
  std::vector<DeviceId> switches;
  switches.reserve(leg.nics.size());
  for (const int nic : leg.nics) switches.push_back(router_.edge_of(router_.communicator().index_of(rank), nic));
  return ports_.try_emplace(std::move(switches), ports_.size()).first->second;
}

const HopWriter::Leg& HopWriter::exit_of(const Transfer& transfer) {
  const Rank from = transfer.from.index;
  if (const std::tuple sender{from, transfer.blocks.stripe, transfer.nic}; sender != sender_) {
    sender_ = sender;
    std::ranges::fill(exits_, std::nullopt);
  }
  const int slot = router_.communicator().is_regular() ? receivers_[transfer.to.index].slot
                                                       : router_.slot_on_rail(from, transfer.to.index);
  std::optional<Leg>& exit = exits_[slot];
  if (!exit) {
    const NicLeg& leg = router_.trace_exit(from, slot, transfer.nic, route_);
    exit = store_route(&transfer);
    exit->port = port_of(from, leg);
  }
  return *exit;
}

const HopWriter::Leg& HopWriter::entry_of(Rank to) {
  std::optional<Leg>& entry = receivers_[to].entry;
  if (!entry) {
    const NicLeg& leg = router_.trace_entry(to, route_);
    entry = store_route(nullptr);
    entry->port = port_of(to, leg);
  }
  return *entry;
}

HopWriter::Leg HopWriter::crossing_of(const Transfer& transfer, const Leg& exit, const Leg& entry) {
  const auto trace = [&] {
    const Rank from = transfer.from.index;
    const Rank to = transfer.to.index;
    route_.clear();
    router_.add_crossing(from, to, router_.legs_between(from, to, transfer.nic), route_,
                         spread_.of_stripe(transfer.blocks.stripe));
    return store_route(nullptr);
  };
  // Hashing gives each pair a path of its own.
  if (spread_.paths > 0) return trace();
  const auto [known, is_new] = crossings_.try_emplace(std::uint64_t{exit.port} << 32U | entry.port);
  if (is_new) known->second = trace();
  return known->second;
}

HopWriter::Hop HopWriter::add(const Transfer& transfer, Bytes sent) {
  if (!receivers_.empty() && transfer.from.is_rank() && transfer.to.is_rank() &&
      receivers_[transfer.from.index].domain != receivers_[transfer.to.index].domain) {
    const Leg& exit = exit_of(transfer);
    const Leg& entry = entry_of(transfer.to.index);
    const Leg crossing = crossing_of(transfer, exit, entry);
    count(transfer, true, sent);
    return {{exit.id, entry.id, crossing.id}, Transport::network, (exit.delay + entry.delay + crossing.delay).total()};
  }
  router_.trace(transfer.from, transfer.to, transfer.nic, route_, spread_.of_stripe(transfer.blocks.stripe));
  const Leg whole = store_route(transfer.from.is_rank() ? &transfer : nullptr);
  if (transfer.from.is_rank()) count(transfer, route_.transport == Transport::network, sent);
  return {{whole.id}, route_.transport, route_.delay};
}

}  // namespace ringside
