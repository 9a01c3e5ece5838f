#include "model/routing/router.hpp"

#include <algorithm>
#include <stdexcept>

namespace ringside {

std::vector<LinkShare> Route::links() const {
  std::vector<LinkShare> both = outbound;
  both.insert(both.end(), inbound.begin(), inbound.end());
  return both;
}

void Route::clear() {
  type = PathType::loc;
  staged = false;
  outbound.clear();
  inbound.clear();
}

Router::Router(const Topology& topology, Communicator communicator, const TransportRules& rules, int hosts_per_domain)
    : topology_{topology},
      communicator_{std::move(communicator)},
      paths_{topology, rules.on_cpus ? DeviceKind::cpu : DeviceKind::gpu},
      hosts_per_domain_{rules.nvlink_across_hosts && rules.p2p_level >= PathType::nvl ? hosts_per_domain : 1} {
  for (const int from : communicator_.gpus) {
    for (const int to : communicator_.gpus) local_paths_.push_back(find_local_path(from, to, rules));
    if (const auto link = paths_.switch_link(from)) switch_links_.push_back(*link);
  }
  if (!rules.nics.empty()) nic_access_.emplace(paths_, communicator_.gpus, rules);
}

const NicAccess& Router::nics() const {
  if (!nic_access_) throw std::logic_error{"a route needs a network that the cluster lacks"};
  return *nic_access_;
}

Router::LocalPath Router::find_local_path(int from_gpu, int to_gpu, const TransportRules& rules) const {
  if (rules.on_cpus) {
    return {Transport::shared_memory, paths_.over_pcie(paths_.gpu(to_gpu), paths_.nearest(DeviceKind::memory, to_gpu))};
  }
  if (auto path = paths_.over_gpu_links(from_gpu, to_gpu); path && path->type <= rules.p2p_level) {
    return {Transport::gpu_link, std::move(*path)};
  }
  const DeviceId from = paths_.gpu(from_gpu);
  const DeviceId to = paths_.gpu(to_gpu);
  if (Path path = paths_.over_pcie(from, to); path.type <= rules.p2p_level) return {Transport::pcie, std::move(path)};
  if (!rules.shared_memory) return {};
  const DeviceId buffer = paths_.nearest(DeviceKind::memory, to_gpu);
  Path path = paths_.over_pcie(from, buffer).then(paths_.over_pcie(buffer, to));
  path.type = std::max(path.type, PathType::phb);
  return {Transport::shared_memory, std::move(path)};
}

const Router::LocalPath& Router::local_path(Rank from, Rank to) const {
  return local_paths_[communicator_.slot_of(from) * communicator_.slots() + communicator_.slot_of(to)];
}

LinkId Router::switch_link(Rank rank) const {
  return topology_.on_host(communicator_.host_of(rank), switch_links_.at(communicator_.slot_of(rank)));
}

Transport Router::transport(Rank from, Rank to) const {
  if (communicator_.host_of(from) == communicator_.host_of(to)) return local_path(from, to).transport;
  return domain_of(from) == domain_of(to) ? Transport::gpu_link : Transport::network;
}

void Router::trace(Endpoint from, Endpoint to, NicChoice choice, Route& route) const {
  route.clear();
  if (!from.is_rank() || !to.is_rank()) {
    trace_to_switch(from, to, route);
    return;
  }
  route.transport = transport(from.index, to.index);
  const int host = communicator_.host_of(from.index);
  if (route.transport == Transport::network) {
    trace_network(from.index, to.index, choice, route);
  } else if (host == communicator_.host_of(to.index)) {
    const Path& path = local_path(from.index, to.index).path;
    route.type = path.type;
    for (const LinkId link : path.links) route.outbound.push_back({topology_.on_host(host, link)});
  } else {
    route.type = PathType::nvl;
    route.outbound.push_back({switch_link(from.index)});
    route.inbound.push_back({reversed(switch_link(to.index))});
  }
}

void Router::add_leg(const NicLeg& leg, Rank rank, std::vector<LinkShare>& half, Route& route) const {
  const int host = communicator_.host_of(rank);
  for (const auto& [link, weight] : leg.links) half.push_back({topology_.on_host(host, link), weight});
  route.transport = Transport::network;
  route.type = std::max(route.type, leg.type);
  route.staged = route.staged || leg.staged;
}

void Router::trace_exit(Rank from, int receiver_slot, NicChoice choice, Route& route) const {
  route.clear();
  add_leg(nics().sending(communicator_.slot_of(from), receiver_slot, choice), from, route.outbound, route);
}

void Router::trace_entry(Rank to, Route& route) const {
  route.clear();
  add_leg(nics().receiving(communicator_.slot_of(to)), to, route.inbound, route);
}

void Router::trace_network(Rank from, Rank to, NicChoice choice, Route& route) const {
  const NicLeg& out = nics().sending(communicator_.slot_of(from), communicator_.slot_of(to), choice);
  const NicLeg& in = nics().receiving(communicator_.slot_of(to));
  add_leg(out, from, route.outbound, route);
  add_leg(in, to, route.inbound, route);
  if (out.nics == in.nics) return;
  for (const int nic : out.nics) {
    route.outbound.push_back({paths_.rail_uplink(nic), 1.0 / static_cast<double>(out.nics.size())});
  }
  for (const int nic : in.nics) {
    route.inbound.push_back({reversed(paths_.rail_uplink(nic)), 1.0 / static_cast<double>(in.nics.size())});
  }
}

void Router::trace_to_switch(Endpoint from, Endpoint to, Route& route) const {
  const bool upward = from.is_rank();
  if ((upward ? to : from).kind == Endpoint::Kind::nvswitch) {
    route.transport = Transport::gpu_link;
    route.type = PathType::nvl;
    route.outbound.push_back({upward ? switch_link(from.index) : reversed(switch_link(to.index))});
  } else if (upward) {
    trace_exit(from.index, communicator_.slot_of(from.index), NicChoice::own, route);
  } else {
    trace_entry(to.index, route);
  }
}

}  // namespace ringside
