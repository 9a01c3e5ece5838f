#include "topology/topology.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/filtered_graph.hpp>
#include <boost/pending/queue.hpp>

#include <cassert>

namespace ringside {
namespace {

using SparseGraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, LinkId, boost::no_property,
                                                       std::uint32_t, std::uint32_t>;

struct UsableEdge {
  const SparseGraph* graph = nullptr;
  const std::function<bool(LinkId)>* usable = nullptr;

  bool operator()(SparseGraph::edge_descriptor edge) const { return (*usable)((*graph)[edge]); }
};

struct ArrivalRecorder : boost::default_bfs_visitor {
  std::map<DeviceId, LinkId>* arrivals = nullptr;

  template <class View>
  void tree_edge(SparseGraph::edge_descriptor edge, const View& view) const {
    (*arrivals)[static_cast<DeviceId>(target(edge, view))] = view[edge];
  }
};

void add_both_ways(Link link, std::vector<Link>& links) {
  links.push_back(link);
  std::swap(link.from, link.to);
  links.push_back(link);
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

struct Topology::Graph {
  std::shared_ptr<const Wiring> wiring;
  std::vector<Device> devices;
  SparseGraph sparse;
};

const Wiring& Topology::wiring() const { return *graph_->wiring; }

std::vector<DeviceId> Topology::first_host_devices(DeviceKind kind) const {
  std::vector<DeviceId> found;
  for (auto id = static_cast<DeviceId>(wiring().switches.size()); id < std::ssize(devices_) && devices_[id].host <= 0;
       ++id) {
    if (devices_[id].host == 0 && devices_[id].kind == kind) found.push_back(id);
  }
  return found;
}

std::span<const LinkId> Topology::links_from(DeviceId device) const {
  const auto [first, last] = out_edges(static_cast<std::uint32_t>(device), graph_->sparse);
  if (first == last) return {};
  return {&graph_->sparse[*first], static_cast<std::size_t>(last - first)};
}

std::map<DeviceId, LinkId> Topology::search(DeviceId start, const std::function<bool(LinkId)>& usable) const {
  const boost::filtered_graph view{graph_->sparse, UsableEdge{&graph_->sparse, &usable}};
  // A map, not an array: a search stays inside one host however large the cluster is.
  std::map<std::uint32_t, boost::default_color_type> colours;
  boost::queue<std::uint32_t> queue;
  std::map<DeviceId, LinkId> arrivals;
  ArrivalRecorder recorder;
  recorder.arrivals = &arrivals;
  boost::breadth_first_visit(view, static_cast<std::uint32_t>(start), queue, recorder,
                             boost::make_assoc_property_map(colours));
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

void Topology::adopt(std::vector<Link> links) {
  owned_links_ = std::make_shared<std::vector<Link>>(std::move(links));
  links_ = *owned_links_;
  faulty_.clear();
  for (LinkId id = 0; id < std::ssize(links_); id += 2) {
    if (links_[id].is_faulty() && !links_[id].is_trunk) faulty_.push_back(id);
  }
}

Topology Topology::degraded(std::span<const LinkDamage> damages) && {
  std::vector<Link> links = owned_links_.use_count() == 1 ? std::move(*owned_links_) : std::vector{*owned_links_};
  const auto set = [&](LinkId id, double health, Seconds delay) {
    links.at(id).health = links.at(reversed(id)).health = health;
    links[id].delay = links[reversed(id)].delay = delay;
  };
  for (const auto& [id, health, delay] : damages) set(id, links.at(id).health * health, links.at(id).delay + delay);
  for (const Trunk& trunk : wiring().trunks) {
    double health = 0;
    Seconds delay;
    for (int index = 0; index < trunk.cables; ++index) {
      const Link& cable = links[first_fabric_link_ + trunk.cable(index)];
      health += cable.health;
      if (!cable.is_dead()) delay = std::max(delay, cable.delay);
    }
    set(first_fabric_link_ + trunk.link, health / trunk.cables, delay);
  }
  adopt(std::move(links));
  return std::move(*this);
}

Topology::Builder::Builder(std::shared_ptr<const Wiring> wiring, int hosts)
    : wiring_{std::move(wiring)}, hosts_{hosts}, devices_{wiring_->switches} {}

DeviceId Topology::Builder::add(Device device) {
  devices_.push_back(device);
  return static_cast<DeviceId>(devices_.size() - 1);
}

void Topology::Builder::connect(DeviceId lower, DeviceId upper, LinkClass link_class, Bandwidth line_rate,
                                Seconds delay) {
  add_both_ways({.from = lower, .to = upper, .link_class = link_class, .line_rate = line_rate, .delay = delay}, links_);
}

void Topology::Builder::end_host() {
  if (links_per_host_ == 0) {
    links_per_host_ = static_cast<int>(links_.size());
    links_.reserve(links_.size() * hosts_ + wiring_->links.size());
    devices_.reserve((devices_.size() - wiring_->switches.size()) * hosts_ + wiring_->switches.size());
  }
  assert(links_.size() % links_per_host_ == 0);
}

Topology Topology::Builder::finish(HostNames names) && {
  Topology topology;
  topology.host_names_ = std::move(names);
  topology.links_per_host_ = links_per_host_;
  topology.first_fabric_link_ = static_cast<LinkId>(links_.size());
  links_.insert(links_.end(), wiring_->links.begin(), wiring_->links.end());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  std::vector<LinkId> ids;
  ends.reserve(links_.size());
  ids.reserve(links_.size());
  for (LinkId id = 0; id < std::ssize(links_); ++id) {
    if (links_[id].is_trunk) continue;
    ids.push_back(id);
    ends.emplace_back(links_[id].from, links_[id].to);
  }
  const auto graph = std::make_shared<Graph>(std::move(wiring_), std::move(devices_));
  graph->sparse = SparseGraph{boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), ids.begin(),
                              static_cast<std::uint32_t>(graph->devices.size())};
  topology.devices_ = graph->devices;
  topology.graph_ = graph;
  topology.adopt(std::move(links_));
  return topology;
}

}  // namespace ringside
