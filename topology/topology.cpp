#include "topology/topology.hpp"

#include <fmt/core.h>

#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/filtered_graph.hpp>
#include <boost/pending/queue.hpp>
#include <boost/range/iterator_range_core.hpp>
#include <cassert>

namespace ringside {
namespace {

struct Edge {
  LinkId link = 0;
};

using SparseGraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Edge, boost::no_property,
                                                       std::uint32_t, std::uint32_t>;

struct UsableEdge {
  const SparseGraph* graph = nullptr;
  const std::function<bool(LinkId)>* usable = nullptr;

  bool operator()(SparseGraph::edge_descriptor edge) const { return (*usable)((*graph)[edge].link); }
};

struct ArrivalRecorder : boost::default_bfs_visitor {
  std::map<DeviceId, LinkId>* arrivals = nullptr;

  template <class View>
  void tree_edge(SparseGraph::edge_descriptor edge, const View& view) const {
    (*arrivals)[static_cast<DeviceId>(target(edge, view))] = view[edge].link;
  }
};

std::string short_name(const Device& device) { return fmt::format("{}{}", device_names[device.kind], device.index); }

}  // namespace

struct Topology::Graph {
  SparseGraph sparse;
};

std::vector<DeviceId> Topology::first_host_devices(DeviceKind kind) const {
  std::vector<DeviceId> found;
  for (DeviceId id = 0; id < std::ssize(devices_) && devices_[id].host <= 0; ++id) {
    if (devices_[id].host == 0 && devices_[id].kind == kind) found.push_back(id);
  }
  return found;
}

std::vector<LinkId> Topology::links_from(DeviceId device) const {
  std::vector<LinkId> found;
  for (const auto edge : boost::make_iterator_range(out_edges(static_cast<std::uint32_t>(device), graph_->sparse))) {
    found.push_back(graph_->sparse[edge].link);
  }
  return found;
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
  const Device& named = device(id);
  return named.host == no_host ? short_name(named) : fmt::format("node{}/{}", named.host, short_name(named));
}

std::string Topology::link_name(LinkId id) const {
  const Link& upward = link(std::min(id, reversed(id)));
  std::string lower = device_name(upward.from);
  switch (upward.link_class) {
    case LinkClass::nvswitch: return lower + "/nvlink";
    case LinkClass::c2c: return lower + "/c2c";
    case LinkClass::pcie:
    case LinkClass::pcie_root:
      return lower + (device(upward.from).kind == DeviceKind::pcie_switch ? "/uplink" : "/pcie");
    case LinkClass::memory:
    case LinkClass::network:
    case LinkClass::uplink: return lower;
    default: return lower + "-" + short_name(device(upward.to));
  }
}

std::vector<LinkId> Topology::faulty_links() const {
  std::vector<LinkId> faulty;
  for (LinkId id = 0; id < std::ssize(links_); id += 2) {
    if (links_[id].health < 1) faulty.push_back(id);
  }
  return faulty;
}

Topology Topology::degraded(std::span<const std::pair<LinkId, double>> shares) const {
  Topology copy = *this;
  for (const auto& [id, share] : shares) {
    copy.links_.at(id).health *= share;
    copy.links_.at(reversed(id)).health *= share;
  }
  return copy;
}

DeviceId Topology::Builder::add(Device device) {
  topology_.devices_.push_back(device);
  return static_cast<DeviceId>(topology_.devices_.size() - 1);
}

void Topology::Builder::connect(DeviceId lower, DeviceId upper, LinkClass link_class, Bandwidth line_rate) {
  topology_.links_.push_back({lower, upper, link_class, line_rate});
  topology_.links_.push_back({upper, lower, link_class, line_rate});
}

void Topology::Builder::end_host() {
  if (topology_.links_per_host_ == 0) topology_.links_per_host_ = static_cast<int>(topology_.links_.size());
  assert(topology_.links_.size() % topology_.links_per_host_ == 0);
}

Topology Topology::Builder::finish() && {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  std::vector<Edge> edges;
  ends.reserve(topology_.links_.size());
  edges.reserve(topology_.links_.size());
  for (const Link& link : topology_.links_) {
    edges.push_back({static_cast<LinkId>(ends.size())});
    ends.emplace_back(link.from, link.to);
  }
  topology_.graph_ =
      std::make_shared<Graph>(SparseGraph{boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), edges.begin(),
                                          static_cast<std::uint32_t>(topology_.devices_.size())});
  return std::move(topology_);
}

}  // namespace ringside
