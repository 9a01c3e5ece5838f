#include "topology/survey/bisection.hpp"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>
#include <cmath>

namespace ringside {
namespace {

using Traits = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>;
using ReverseEdge = boost::property<boost::edge_reverse_t, Traits::edge_descriptor>;
using Residual = boost::property<boost::edge_residual_capacity_t, std::int64_t, ReverseEdge>;
using FlowGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property,
                                        boost::property<boost::edge_capacity_t, std::int64_t, Residual>>;

class Cut {
 public:
  static constexpr DeviceId source = -1;
  static constexpr DeviceId sink = -2;

  void add(DeviceId from, DeviceId to, const Link& link) {
    if (from == to || from == sink || to == source || link.is_trunk) return;
    const std::size_t first = vertex_of(from);
    capacities_[{first, vertex_of(to)}] += std::llround(link.line_rate.value() * link.health);
  }

  [[nodiscard]] Bandwidth most_flow() const {
    FlowGraph graph{vertices_.size()};
    for (const auto& [ends, capacity] : capacities_) {
      const auto forward = add_edge(ends.first, ends.second, graph).first;
      const auto backward = add_edge(ends.second, ends.first, graph).first;
      put(boost::edge_capacity, graph, forward, capacity);
      put(boost::edge_reverse, graph, forward, backward);
      put(boost::edge_reverse, graph, backward, forward);
    }
    return Bandwidth{
        static_cast<double>(boost::push_relabel_max_flow(graph, vertices_.at(source), vertices_.at(sink)))};
  }

 private:
  std::size_t vertex_of(DeviceId device) { return vertices_.try_emplace(device, vertices_.size()).first->second; }

  std::map<DeviceId, std::size_t> vertices_{{source, 0}, {sink, 1}};
  std::map<std::pair<std::size_t, std::size_t>, std::int64_t> capacities_;
};

/// The source for the first half, and the sink for the second. Of an odd number, the middle one is in neither.
DeviceId side_of(int index, int count, DeviceId own) {
  if (index < count / 2) return Cut::source;
  return index >= count - count / 2 ? Cut::sink : own;
}

}  // namespace

std::optional<Bandwidth> network_bisection(const Topology& topology) {
  if (topology.hosts() == 1 || topology.wiring().switches.empty()) return std::nullopt;
  const auto end_at = [&](DeviceId id) {
    const int host = topology.device(id).host;
    return host == no_host ? id : side_of(host, topology.hosts(), id);
  };
  Cut cut;
  for (LinkId id = 0; id < topology.link_count(); ++id) {
    const Link link = topology.link(id);
    if (link.link_class >= LinkClass::network) cut.add(end_at(link.from), end_at(link.to), link);
  }
  return cut.most_flow();
}

std::optional<Bandwidth> host_bisection(const Topology& topology) {
  const auto gpus = static_cast<int>(topology.first_host_devices(DeviceKind::gpu).size());
  if (gpus < 2) return std::nullopt;
  const auto end_at = [&](DeviceId id) {
    const Device& device = topology.device(id);
    return device.kind == DeviceKind::gpu ? side_of(device.index, gpus, id) : id;
  };
  const auto flow_over = [&](bool gpu_links) {
    Cut cut;
    for (const Link& link : topology.links_of(0)) {
      if (link.link_class != LinkClass::network && joins_gpus(link.link_class) == gpu_links)
        cut.add(end_at(link.from), end_at(link.to), link);
    }
    return cut.most_flow();
  };
  const Bandwidth direct = flow_over(true);
  return direct > Bandwidth{} ? direct : flow_over(false);
}

}  // namespace ringside
