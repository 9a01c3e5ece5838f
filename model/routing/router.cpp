#include "model/routing/router.hpp"

#include <algorithm>

#include "core/hashing.hpp"

namespace ringside {

void Route::clear() {
  type = PathType::loc;
  staged = false;
  delay = {};
  links.clear();
}

PathSpread PathSpread::of_stripe(int stripe) const { return {paths, paths > 0 ? mixed(key, stripe) : 0}; }

RouteCache::RouteCache(SharedCluster cluster, TransportRules rules)
    : cluster_{std::move(cluster)},
      topology_{cluster_->topology()},
      rules_{std::move(rules)},
      hosts_per_domain_{rules_.nvlink_across_hosts && rules_.p2p_level >= PathType::nvl
                            ? cluster_->cluster().hosts_per_domain()
                            : 1} {}

const HostRoutes& RouteCache::host_routes(const std::vector<int>& gpus, const HostOutage& loss) {
  const DeviceKind ranks_on = rules_.on_cpus ? DeviceKind::cpu : DeviceKind::gpu;
  const HostPaths& paths = host_paths_.try_emplace(loss.gpu_links, topology_, ranks_on, loss.gpu_links).first->second;
  return host_routes_.try_emplace({gpus, loss}, paths, gpus, rules_, loss).first->second;
}

const Outages& RouteCache::outages(const std::vector<int>& hosts, bool uses_network) {
  static const Outages none;
  const auto links_die = [&](int host) {
    return !topology_.is_plain(host) && std::ranges::any_of(topology_.links_of(host), &Link::is_dead);
  };
  if (cluster_->is_intact() || (!uses_network && std::ranges::none_of(hosts, links_die))) return none;
  const auto [entry, is_new] = outages_.try_emplace({hosts, uses_network});
  if (is_new) entry->second = find_outages(topology_, uses_network ? cluster_->routes() : nullptr, hosts, rules_);
  return entry->second;
}

Router::Router(std::shared_ptr<RouteCache> route_cache, Communicator communicator, std::uint64_t identity)
    : route_cache_{std::move(route_cache)}, communicator_{std::move(communicator)}, identity_{identity} {
  for (const std::vector<int>& gpus : communicator_.gpu_sets())
    healthy_.push_back(&route_cache_->host_routes(gpus, {}));
  for (int index = 0; index < std::ssize(communicator_.hosts()); ++index)
    hosts_.push_back(healthy_[communicator_.gpu_set_of(index)]);
}

std::vector<Rank> Router::apply_outages(bool uses_network) {
  fabric_ = route_cache_->cluster_->routes();
  const Outages& outages = route_cache_->outages(communicator_.hosts(), uses_network);
  rails_apart_ = outages.rails_apart;
  std::vector<Rank> cut_off;
  for (int index = 0; index < std::ssize(hosts_); ++index) {
    const int host = communicator_.hosts()[index];
    const auto loss = outages.losses.find(host);
    if (loss == outages.losses.end()) continue;
    const bool isolated = outages.off_the_network.contains(host);
    if (!isolated && loss->second.nics.size() < std::max<std::size_t>(1, route_cache_->rules_.nics.size()))
      hosts_[index] = &route_cache_->host_routes(communicator_.gpus_of(index), loss->second);
    const Rank first = communicator_.first_rank(index);
    const int slots = communicator_.slots_of(index);
    const bool shares_domain = (index > 0 && domain_of(first - 1) == domain_of(first)) ||
                               (index + 1 < std::ssize(hosts_) && domain_of(first + slots) == domain_of(first));
    for (int slot = 0; slot < slots; ++slot) {
      if (isolated || outages.cut_off_from_memory.contains({host, communicator_.gpus_of(index)[slot]}) ||
          (shares_domain && hosts_[index]->to_nvswitch(slot).empty())) {
        cut_off.push_back(first + slot);
      }
    }
  }
  return cut_off;
}

bool Router::can_multicast() const { return std::ranges::all_of(hosts_, &HostRoutes::can_multicast); }

Transport Router::transport(Rank from, Rank to) const {
  if (communicator_.host_of(from) == communicator_.host_of(to))
    return healthy_of(from).local(communicator_.slot_of(from), communicator_.slot_of(to)).transport;
  return domain_of(from) == domain_of(to) ? Transport::gpu_link : Transport::network;
}

void Router::trace(Endpoint from, Endpoint to, NicChoice choice, Route& route, PathSpread spread) const {
  route.clear();
  if (from.is_rank() && to.is_rank()) {
    trace_ranks(from.index, to.index, choice, route, spread);
  } else {
    trace_to_switch(from, to, route);
  }
  route.delay = delay_of(route.links).total();
}

PathDelay Router::delay_of(std::span<const LinkShare> links) const {
  PathDelay delay;
  if (!has_delays()) return delay;
  for (const auto& [link, weight] : links)
    delay = delay + PathDelay{topology().link(link).delay * weight, topology().link(link).delay};
  return delay;
}

void Router::trace_ranks(Rank from, Rank to, NicChoice choice, Route& route, PathSpread spread) const {
  const int host = communicator_.index_of(from);
  const Rank first = communicator_.first_rank(host);
  if (to >= first && to < communicator_.first_rank(host + 1)) {
    const auto& [transport, path] = hosts_[host]->local(from - first, to - first);
    route.transport = transport;
    route.type = path.type;
    for (const LinkId link : path.links) route.links.push_back({topology().on_host(communicator_.hosts()[host], link)});
    if (transport != Transport::network) return;
  } else if (domain_of(from) == domain_of(to)) {
    add_switch_leg(from, true, route);
    add_switch_leg(to, false, route);
    return;
  }
  const NicLegs legs = legs_between(from, to, choice);
  add_leg(*legs.out, from, route);
  add_leg(*legs.in, to, route);
  add_crossing(from, to, legs, route, spread);
}

void Router::add_switch_leg(Rank rank, bool upward, Route& route) const {
  route.transport = Transport::gpu_link;
  route.type = PathType::nvl;
  for (const LinkId link : hosts_[communicator_.index_of(rank)]->to_nvswitch(communicator_.slot_of(rank)))
    route.links.push_back({topology().on_host(communicator_.host_of(rank), upward ? link : reversed(link))});
}

void Router::add_leg(const NicLeg& leg, Rank rank, Route& route) const {
  const int host = communicator_.host_of(rank);
  for (const auto& [link, weight] : leg.links) route.links.push_back({topology().on_host(host, link), weight});
  route.transport = Transport::network;
  route.type = std::max(route.type, leg.type);
  route.staged = route.staged || leg.staged;
}

const NicLeg& Router::trace_exit(Rank from, int receiver_slot, NicChoice choice, Route& route) const {
  route.clear();
  const NicAccess& access = hosts_[communicator_.index_of(from)]->nics();
  const NicLeg& leg = access.sending(communicator_.slot_of(from), receiver_slot, possible(choice));
  add_leg(leg, from, route);
  return leg;
}

const NicLeg& Router::trace_entry(Rank to, Route& route) const {
  route.clear();
  const NicLeg& leg = hosts_[communicator_.index_of(to)]->nics().receiving(communicator_.slot_of(to));
  add_leg(leg, to, route);
  return leg;
}

int Router::slot_on_rail(Rank from, Rank to) const {
  const int source = communicator_.index_of(from);
  if (communicator_.gpu_set_of(source) == communicator_.gpu_set_of(communicator_.index_of(to)))
    return communicator_.slot_of(to);
  const int rail = nics(to).receiving(communicator_.slot_of(to)).nics.front();
  for (int slot = 0; slot < communicator_.slots_of(source); ++slot) {
    if (std::ranges::count(nics(from).receiving(slot).nics, rail) > 0) return slot;
  }
  return communicator_.slot_of(from);
}

NicLegs Router::legs_between(Rank from, Rank to, NicChoice choice) const {
  const int slot = communicator_.slot_of(to);
  return {
      &hosts_[communicator_.index_of(from)]->nics().sending(
          communicator_.slot_of(from), communicator_.is_regular() ? slot : slot_on_rail(from, to), possible(choice)),
      &hosts_[communicator_.index_of(to)]->nics().receiving(slot)};
}

void Router::add_crossing(Rank from, Rank to, NicLegs legs, Route& route, PathSpread spread) const {
  if (fabric_ == nullptr) return;
  const int source = communicator_.index_of(from);
  const int target = communicator_.index_of(to);
  for_each_nic_pair(*legs.out, *legs.in, [&](int sender, int receiver, double weight) {
    const DeviceId entry = edge_of(source, sender);
    const DeviceId exit = edge_of(target, receiver);
    if (entry == exit) return;
    if (spread.paths == 0) {
      fabric_->route(entry, exit, std::nullopt, weight, route.links);
      return;
    }
    std::uint64_t hash = mixed(spread.key, identity_);
    for (const int field : {from, to, sender, receiver}) hash = mixed(hash, field);
    for (int path = 0; path < spread.paths; ++path)
      fabric_->route(entry, exit, mixed(hash, path), weight / spread.paths, route.links);
  });
}

void Router::trace_to_switch(Endpoint from, Endpoint to, Route& route) const {
  const bool upward = from.is_rank();
  if ((upward ? to : from).kind == Endpoint::Kind::nvswitch) {
    add_switch_leg((upward ? from : to).index, upward, route);
  } else if (upward) {
    trace_exit(from.index, communicator_.slot_of(from.index), NicChoice::own, route);
  } else {
    trace_entry(to.index, route);
  }
}

}  // namespace ringside
