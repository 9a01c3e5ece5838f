#include "topology/topology.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

namespace ringside {
namespace {

void add_both_ways(Link link, std::vector<Link>& links) {
  links.push_back(link);
  std::swap(link.from, link.to);
  links.push_back(link);
}

void set_condition(std::vector<Link>& links, LinkId id, double health, Seconds delay) {
  links[id].health = links[reversed(id)].health = health;
  links[id].delay = links[reversed(id)].delay = delay;
}

void update_trunks(std::span<const Trunk> trunks, std::vector<Link>& links) {
  for (const Trunk& trunk : trunks) {
    double health = 0;
    Seconds delay;
    for (int index = 0; index < trunk.cables; ++index) {
      const Link& cable = links[trunk.cable(index)];
      health += cable.health;
      if (!cable.is_dead()) delay = std::max(delay, cable.delay);
    }
    set_condition(links, trunk.link, health / trunk.cables, delay);
  }
}

}  // namespace

std::string Device::short_name() const { return fmt::format("{}{}", device_names[kind], index); }

LinkId Wiring::connect(DeviceId lower, DeviceId upper, Bandwidth line_rate, int lane) {
  add_both_ways({.from = lower, .to = upper, .link_class = LinkClass::uplink, .lane = lane, .line_rate = line_rate},
                links);
  return static_cast<LinkId>(links.size()) - 2;
}

LinkId Wiring::bundle(int cables, std::string name) {
  const Trunk trunk{static_cast<LinkId>(links.size()), cables};
  Link link = links[trunk.cable(0)];
  link.is_trunk = true;
  link.line_rate = link.line_rate * cables;
  add_both_ways(link, links);
  trunks.push_back(trunk);
  trunk_names[trunk.link] = std::move(name);
  return trunk.link;
}

/// After the switches, the devices come domain by domain: any NVSwitch that its hosts share, and then each host's own.
struct Topology::Graph {
  std::shared_ptr<const Wiring> wiring;
  int hosts_per_domain = 1;
  std::vector<Device> devices;  ///< of host 0
  std::vector<Link> links;      ///< of host 0, were it plain
  std::vector<DeviceId> edges;  ///< [host][NIC]
  mutable std::once_flag switches_indexed;
  mutable std::vector<std::vector<LinkId>> from_switch;

  [[nodiscard]] int switches() const { return static_cast<int>(wiring->switches.size()); }
  [[nodiscard]] int per_host() const { return static_cast<int>(devices.size()); }
  [[nodiscard]] int shared() const { return hosts_per_domain > 1 ? 1 : 0; }
  [[nodiscard]] int per_domain() const { return shared() + hosts_per_domain * per_host(); }
  [[nodiscard]] DeviceId first_of(int host) const {
    return switches() + shared() * (host / hosts_per_domain + 1) + host * per_host();
  }
  /// What a device of host 0, or its NVSwitch, is to another host.
  [[nodiscard]] DeviceId on_host(int host, DeviceId id) const {
    return id < first_of(0) ? id + host / hosts_per_domain * per_domain() : id + first_of(host) - first_of(0);
  }
};

const Wiring& Topology::wiring() const { return *graph_->wiring; }

DeviceId Topology::device_count() const { return graph_->first_of(hosts() - 1) + graph_->per_host(); }

int Topology::count_of(DeviceKind kind) const {
  const int shared =
      kind == DeviceKind::nvswitch ? graph_->shared() * ((hosts() - 1) / graph_->hosts_per_domain + 1) : 0;
  return static_cast<int>(std::ranges::count(wiring().switches, kind, &Device::kind) + shared +
                          hosts() * std::ranges::count(graph_->devices, kind, &Device::kind));
}

Device Topology::device(DeviceId id) const {
  const Graph& graph = *graph_;
  if (id < graph.switches()) return wiring().switches[id];
  const int domain = (id - graph.switches()) / graph.per_domain();
  const int place = (id - graph.switches()) % graph.per_domain() - graph.shared();
  if (place < 0) return {DeviceKind::nvswitch, no_host, domain};
  Device found = graph.devices[place % graph.per_host()];
  found.host = domain * graph.hosts_per_domain + place / graph.per_host();
  return found;
}

Link Topology::host_link(LinkId id) const {
  const int host = id / links_per_host_;
  const LinkId place = id % links_per_host_;
  if (!is_plain(host)) return (*own_links_[host])[place];
  Link link = graph_->links[place];
  link.from = graph_->on_host(host, link.from);
  link.to = graph_->on_host(host, link.to);
  if (link.link_class == LinkClass::network)
    (place % 2 == 0 ? link.to : link.from) = edge_of(host, cables_per_host_ - (links_per_host_ - place + 1) / 2);
  return link;
}

std::vector<Link> Topology::links_of(int host) const {
  std::vector<Link> links(links_per_host_);
  for (LinkId place = 0; place < links_per_host_; ++place) links[place] = host_link(on_host(host, place));
  return links;
}

std::vector<DeviceId> Topology::first_host_devices(DeviceKind kind) const {
  std::vector<DeviceId> found;
  for (int place = 0; place < graph_->per_host(); ++place) {
    if (graph_->devices[place].kind == kind) found.push_back(graph_->first_of(0) + place);
  }
  return found;
}

std::vector<LinkId> Topology::links_from(DeviceId id) const {
  const Graph& graph = *graph_;
  if (id < graph.switches()) {
    std::call_once(graph.switches_indexed, [&] {
      graph.from_switch.resize(graph.switches());
      for (int port = 0; port < std::ssize(edges_); ++port) {
        graph.from_switch[edges_[port]].push_back(on_host(port / cables_per_host_ + 1, 1) -
                                                  2 * (cables_per_host_ - port % cables_per_host_));
      }
      for (LinkId each = first_fabric_link_; each < link_count(); ++each) {
        if (!link(each).is_trunk) graph.from_switch[link(each).from].push_back(each);
      }
    });
    return graph.from_switch[id];
  }
  const Device from = device(id);
  const bool is_shared = from.host == no_host;
  const int first = is_shared ? from.index * graph.hosts_per_domain : from.host;
  const DeviceId on_first_host = is_shared ? graph.switches() : id - graph.first_of(first) + graph.first_of(0);
  std::vector<LinkId> found;
  for (int host = first; host < std::min(hosts(), first + (is_shared ? graph.hosts_per_domain : 1)); ++host) {
    for (LinkId place = 0; place < links_per_host_; ++place) {
      if (graph.links[place].from == on_first_host) found.push_back(on_host(host, place));
    }
  }
  return found;
}

std::map<DeviceId, LinkId> Topology::search(DeviceId start, const std::function<bool(LinkId)>& usable) const {
  // A map, not an array: a search stays inside one host however large the cluster is.
  std::map<DeviceId, LinkId> arrivals;
  std::vector reached{start};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const LinkId id : links_from(reached[next])) {
      const DeviceId to = link(id).to;
      if (to != start && usable(id) && arrivals.try_emplace(to, id).second) reached.push_back(to);
    }
  }
  return arrivals;
}

std::string Topology::device_name(DeviceId id) const {
  if (const auto given = wiring().switch_names.find(id); given != wiring().switch_names.end()) return given->second;
  const Device& named = device(id);
  return named.host == no_host ? named.short_name() : host_names_.name(named.host) + "/" + named.short_name();
}

std::string Topology::link_name(LinkId id) const {
  const Link& upward = link(std::min(id, reversed(id)));
  if (upward.is_trunk) return wiring().trunk_names.at(std::min(id, reversed(id)) - first_fabric_link_);
  std::string lower = device_name(upward.from);
  switch (upward.link_class) {
    case LinkClass::nvswitch: return lower + "/nvlink";
    case LinkClass::c2c: return lower + "/c2c";
    case LinkClass::pcie:
    case LinkClass::pcie_root:
      return lower + (device(upward.from).kind == DeviceKind::pcie_switch ? "/uplink" : "/pcie");
    case LinkClass::memory:
    case LinkClass::network: return lower;
    case LinkClass::uplink:
      if (device(upward.from).kind == DeviceKind::rail_switch) return lower;
      return lower + "-" + device_name(upward.to) + (upward.lane < 0 ? "" : fmt::format("#{}", upward.lane));
    default: return lower + "-" + device(upward.to).short_name();
  }
}

void Topology::list_faulty_links() {
  faulty_.clear();
  const auto list = [&](LinkId first, std::span<const Link> links) {
    for (LinkId place = 0; place < std::ssize(links); place += 2) {
      if (links[place].is_faulty() && !links[place].is_trunk) faulty_.push_back(first + place);
    }
  };
  for (int host = 0; host < hosts(); ++host) {
    if (!is_plain(host)) list(on_host(host, 0), *own_links_[host]);
  }
  list(first_fabric_link_, *fabric_links_);
}

Topology Topology::degraded(std::span<const LinkDamage> damages) && {
  // The fabric counts as one host more.
  std::map<int, std::vector<Link>> changed;
  for (const auto& [id, health, delay] : damages) {
    const int host = std::min(id / links_per_host_, hosts());
    std::vector<Link>& links = changed[host];
    if (links.empty()) links = host < hosts() ? links_of(host) : *fabric_links_;
    const LinkId place = id - on_host(host, 0);
    set_condition(links, place, links.at(place).health * health, links.at(place).delay + delay);
  }
  for (auto& [host, links] : changed) {
    if (host == hosts()) update_trunks(wiring().trunks, links);
    (host < hosts() ? own_links_[host] : fabric_links_) = std::make_shared<std::vector<Link>>(std::move(links));
  }
  list_faulty_links();
  return std::move(*this);
}

Topology::Builder::Builder(std::shared_ptr<const Wiring> wiring, int hosts_per_domain)
    : graph_{std::make_shared<Graph>(std::move(wiring), hosts_per_domain)} {}

std::optional<DeviceId> Topology::Builder::shared_nvswitch() const {
  return graph_->shared() > 0 ? std::optional{graph_->switches()} : std::nullopt;
}

DeviceId Topology::Builder::add(DeviceKind kind, int index) {
  graph_->devices.push_back({kind, 0, index});
  return graph_->first_of(0) + graph_->per_host() - 1;
}

void Topology::Builder::connect(DeviceId lower, DeviceId upper, LinkClass link_class, Bandwidth line_rate) {
  add_both_ways({.from = lower, .to = upper, .link_class = link_class, .line_rate = line_rate}, graph_->links);
}

void Topology::Builder::add_cable(DeviceId nic, Bandwidth line_rate) {
  // Each host has its own switch for the other end.
  connect(nic, 0, LinkClass::network, line_rate);
  ++cables_;
}

Topology Topology::Builder::finish(int hosts, const std::function<NicPort(int, int)>& socket, HostNames names) && {
  Topology topology;
  topology.graph_ = graph_;
  topology.fabric_links_ = {graph_->wiring, &graph_->wiring->links};
  topology.own_links_.resize(hosts);
  topology.host_names_ = std::move(names);
  topology.links_per_host_ = static_cast<int>(graph_->links.size());
  topology.first_fabric_link_ = hosts * topology.links_per_host_;
  topology.cables_per_host_ = cables_;
  graph_->edges.resize(static_cast<std::size_t>(hosts) * cables_);
  topology.edges_ = graph_->edges;
  std::vector<NicPort> ports(cables_);
  for (int host = 0; host < hosts; ++host) {
    for (int nic = 0; nic < cables_; ++nic) graph_->edges[host * cables_ + nic] = (ports[nic] = socket(host, nic)).edge;
    if (std::ranges::none_of(ports, [](const NicPort& port) { return port.rate || port.delay > Seconds{}; })) continue;
    std::vector<Link> links = topology.links_of(host);
    for (int end = 0; end < 2 * cables_; ++end) {
      Link& cable = std::span{links}.last(2UL * cables_)[end];
      cable.line_rate = ports[end / 2].rate.value_or(cable.line_rate);
      cable.delay = ports[end / 2].delay;
    }
    topology.own_links_[host] = std::make_shared<std::vector<Link>>(std::move(links));
  }
  topology.list_faulty_links();
  return topology;
}

}  // namespace ringside
