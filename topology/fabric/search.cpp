#include "topology/fabric/search.hpp"

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <ranges>

#include "core/hashing.hpp"

namespace ringside {
namespace {

void make_shares(std::vector<LinkShare>& rates) {
  double total = 0;
  for (const LinkShare& each : rates) total += each.weight;
  for (LinkShare& each : rates) each.weight /= total;
}

}  // namespace

struct FabricSearch::Graph {
  struct LiveCable {
    LinkId link = 0;
    DeviceId to = 0;
    double rate = 0;
  };

  LinkId first_link = 0;
  std::vector<std::vector<LiveCable>> cables;        ///< from each switch, by link
  std::vector<std::vector<LiveCable>> by_neighbour;  ///< the same, by the far end first
  boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property, boost::no_property,
                                     std::uint32_t>
      neighbours;
  std::vector<DeviceId> ends;  ///< of each link of the wiring

  [[nodiscard]] DeviceId end_of(LinkId link) const { return ends[link - first_link]; }
};

FabricSearch::FabricSearch(const Topology& topology) {
  const std::size_t switches = topology.wiring().switches.size();
  auto graph = std::make_unique<Graph>(
      Graph{topology.first_fabric_link(), std::vector<std::vector<Graph::LiveCable>>(switches)});
  for (LinkId id = topology.first_fabric_link(); id < topology.link_count(); ++id) {
    const Link& link = topology.link(id);
    graph->ends.push_back(link.to);
    if (!link.is_trunk && !link.is_dead())
      graph->cables[link.from].push_back({id, link.to, link.line_rate.value() * link.health});
  }
  graph->by_neighbour = graph->cables;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  std::map<std::vector<DeviceId>, std::size_t> by_neighbours;
  for (DeviceId id = 0; id < std::ssize(graph->cables); ++id) {
    std::ranges::sort(graph->by_neighbour[id], {},
                      [](const Graph::LiveCable& cable) { return std::pair{cable.to, cable.link}; });
    std::vector<DeviceId> neighbours;
    for (const Graph::LiveCable& cable : graph->by_neighbour[id]) {
      if (neighbours.empty() || neighbours.back() != cable.to)
        edges.emplace_back(id, neighbours.emplace_back(cable.to));
    }
    twins_of_.push_back(by_neighbours.try_emplace(std::move(neighbours), twins_.size()).first->second);
    twins_.resize(by_neighbours.size());
    twins_[twins_of_.back()].push_back(id);
  }
  graph->neighbours = {boost::edges_are_sorted, edges.begin(), edges.end(), static_cast<std::uint32_t>(switches)};
  graph_ = std::move(graph);
  cached_hops_ = std::vector<CachedHops>(twins_.size());
}

FabricSearch::~FabricSearch() = default;

FabricSearch::Distances FabricSearch::search(std::span<const DeviceId> twins) const {
  const auto& graph = graph_->neighbours;
  Distances distances{std::vector<int>(twins_of_.size())};
  auto& [hops, order] = distances;
  const auto index = boost::get(boost::vertex_index, graph);
  std::vector<boost::default_color_type> colours(hops.size(), boost::white_color);
  boost::queue<std::uint32_t> queue;
  const auto visitors = std::pair{boost::record_distances(hops.data(), boost::on_tree_edge{}),
                                  boost::write_property(index, std::back_inserter(order), boost::on_discover_vertex{})};
  boost::breadth_first_visit(graph, static_cast<std::uint32_t>(twins.front()), queue, boost::make_bfs_visitor(visitors),
                             colours.data());
  hops[twins.front()] = 2;
  return distances;
}

void FabricSearch::next_hops(DeviceId from, std::span<const int> hops, std::vector<LinkShare>& next) const {
  next.clear();
  for (const auto& [link, to, rate] : graph_->cables[from]) {
    if (hops[to] < hops[from]) next.push_back({link, rate});
  }
  make_shares(next);
}

void FabricSearch::last_hops(DeviceId from, DeviceId to, std::vector<LinkShare>& next) const {
  next.clear();
  for (const Graph::LiveCable& cable :
       std::ranges::equal_range(graph_->by_neighbour[from], to, {}, &Graph::LiveCable::to))
    next.push_back({cable.link, cable.rate});
  make_shares(next);
}

void FabricSearch::route(DeviceId from, DeviceId to, PathHash hash, double weight,
                         std::vector<LinkShare>& links) const {
  if (from == to) return;
  CachedHops& known = cached_hops_[twins_of_[to]];
  std::call_once(known.once, [&] { known.hops = search(twins_[twins_of_[to]]).hops; });
  std::vector<LinkShare> next;
  std::map<DeviceId, double> front{{from, weight}};
  for (int left = known.hops[from]; left > 0; --left) {
    std::map<DeviceId, double> reached;
    for (const auto& [at, arriving] : front) {
      left > 1 ? next_hops(at, known.hops, next) : last_hops(at, to, next);
      if (hash) next = {{next[pick(mixed(*hash, at), static_cast<int>(next.size()))].link}};
      for (const auto& [link, share] : next) {
        links.push_back({link, arriving * share});
        if (left > 1) reached[graph_->end_of(link)] += arriving * share;
      }
    }
    front = std::move(reached);
  }
}

void FabricSearch::load(const AllPairsDemand& demand, std::span<double> links) const {
  for (const std::vector<DeviceId>& twins : twins_) load_twins(twins, demand, links);
}

/// Traffic takes the same way to the neighbours of all twins, and only its last hop depends on the target.
void FabricSearch::load_twins(std::span<const DeviceId> twins, const AllPairsDemand& demand,
                              std::span<double> links) const {
  double received = 0;
  for (const DeviceId twin : twins) received += demand.received[twin];
  if (received == 0) return;
  const auto [hops, order] = search(twins);
  std::vector<LinkShare> next;
  std::vector<double> passing = demand.sent;
  // The search started at a twin, which so comes last, though it feeds its neighbours. Those pass nothing on here.
  for (const DeviceId at : std::views::reverse(order)) {
    if (hops[at] < 2 || passing[at] == 0) continue;
    // A twin sends nothing to itself.
    const double own = twins_of_[at] == twins_of_[twins.front()] ? demand.sent[at] * demand.received[at] : 0;
    next_hops(at, hops, next);
    for (const auto& [link, share] : next) {
      links[link - graph_->first_link] += (passing[at] * received - own) * share;
      passing[graph_->end_of(link)] += passing[at] * share;
    }
  }
  std::vector<LinkShare> last;
  for (const DeviceId target : twins) {
    if (demand.received[target] == 0) continue;
    next_hops(target, hops, next);
    std::map<DeviceId, double> from_itself;
    for (const auto& [link, share] : next) from_itself[graph_->end_of(link)] += demand.sent[target] * share;
    for (const auto& [neighbour, own] : from_itself) {
      last_hops(neighbour, target, last);
      for (const auto& [link, share] : last)
        links[link - graph_->first_link] += (passing[neighbour] - own) * share * demand.received[target];
    }
  }
}

}  // namespace ringside
