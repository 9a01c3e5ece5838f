#include "model/nccl/graphs.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/nccl/ring_packer.hpp"
#include "model/nccl/ring_search.hpp"

namespace ringside {
namespace {

/// NCCL's limit.
constexpr int most_nvls_heads = 32;

std::vector<int> find_heads(const Router& router, const Island& island, bool crosses_network) {
  std::vector<int> heads;
  for (int member = 0; member < island.size; ++member) {
    const int slot = router.communicator().slot_of(island.first + member);
    if (!crosses_network || router.nics(island.first + member).head_of(slot) == slot) heads.push_back(member);
  }
  if (crosses_network && heads.size() > most_nvls_heads) heads.resize(most_nvls_heads);
  return heads.empty() ? std::vector{0} : heads;
}

/// Islands of one shape have the same rings.
std::vector<int> island_shape(const Communicator& communicator, const Island& island) {
  std::vector<int> shape{communicator.slot_of(island.first), island.size};
  for (int host = communicator.index_of(island.first); communicator.first_rank(host) < island.first + island.size;
       ++host)
    shape.push_back(communicator.gpu_set_of(host));
  return shape;
}

void note_path_types(const Router& router, const Island& island, const RingSet& rings, NcclGraphs& graphs) {
  Route route;
  for (const std::vector<int>& order : rings.orders) {
    graphs.same_order = graphs.same_order && order == rings.orders.front();
    for (std::size_t place = 1; place < order.size(); ++place) {
      router.trace({island.first + order[place - 1]}, {island.first + order[place]}, NicChoice::own, route);
      graphs.local_type = std::max(graphs.local_type, route.type);
      graphs.through_shared_memory = graphs.through_shared_memory || route.transport == Transport::shared_memory;
    }
    if (graphs.layout.island_count() == 1) continue;
    router.trace_exit(island.first + order.back(),
                      router.slot_on_rail(island.first + order.back(), island.first + order.front()), rings.exit,
                      route);
    graphs.network_type = std::max(graphs.network_type, route.type);
    graphs.staged = graphs.staged || route.staged;
  }
}

/// NCCL splits fast channels in two, because one CUDA block cannot fill them. The thresholds are those of its
/// src/graph/search.cc.
SearchedGraph split_fast_channels(SearchedGraph graph, Generation generation) {
  const bool fast = graph.local >= gigabytes_per_second(25);
  const bool plenty = generation > Generation::ampere && graph.local < gigabytes_per_second(50) && graph.channels > 4;
  if (!fast || plenty || graph.channels == RingPacker::most_rings) return graph;
  return {std::min(2 * graph.channels, RingPacker::most_rings), graph.local / 2, graph.network / 2};
}

/// The assumed capacity of a route's tightest link.
Bandwidth capacity_of(const Route& route, const Router& router, const LinkAssumptions& assumptions) {
  Bandwidth least{HUGE_VAL};
  for (const auto& [link, weight] : route.links) {
    least = std::min(least, assumptions.capacity(router.topology().link(link)) / weight);
  }
  return least;
}

/// A tree has as many channels as the ring. Inside an island it is a chain, which is one hop shorter than a ring, so
/// its channels may be faster there, by up to twice the network's rate.
SearchedGraph tree_graph(const NcclGraphs& graphs, const Router& router, const LinkAssumptions& assumptions) {
  const SearchedGraph& ring = graphs.ring;
  const Island& island = graphs.layout.islands.front();
  const bool crosses_network = graphs.layout.island_count() > 1;
  if (graphs.local_type > PathType::nvb || (!crosses_network && !router.joined_by_nvswitch(0, island.size - 1)))
    return ring;

  Bandwidth room = 2 * ring.network;
  const std::vector<Rank> chain = graphs.layout.order(island, 0);
  Route route;
  for (int place = 1; place < island.size; ++place) {
    router.trace({chain[place - 1]}, {chain[place]}, NicChoice::own, route);
    // On a mesh of NVLinks, the channels take different edges.
    const bool meshed = router.topology().link(route.links.front().link).link_class == LinkClass::nvlink;
    const Bandwidth capacity = meshed ? assumptions.all_gpu_links() : capacity_of(route, router, assumptions);
    room = std::min(room, capacity / ring.channels * island.size / (island.size - 1));
  }
  const Bandwidth local = std::max(ring.local, std::min(room, assumptions.round_down_to_ladder(room, crosses_network)));
  return {ring.channels, local, crosses_network ? ring.network : local};
}

SearchedGraph nvls_graph(const Layout& layout, const Router& router, const LinkAssumptions& assumptions) {
  const bool switched = std::ranges::all_of(layout.islands, [&](const Island& island) {
    return island.size > 1 && router.joined_by_nvswitch(island.first, island.first + 1);
  });
  if (!switched) return {};
  const int heads = std::min(layout.head_count(), most_nvls_heads);
  Route route;
  router.trace({0}, {1}, NicChoice::own, route);
  // Each GPU's link carries every head's channel once, and its own once more.
  const Bandwidth nvlink = capacity_of(route, router, assumptions) / (heads + 1);
  if (layout.island_count() == 1) {
    const Bandwidth local = assumptions.round_down_to_ladder(nvlink, false);
    return {heads, local, assumptions.raise_to_twice(local, Bandwidth{HUGE_VAL}, false)};
  }
  // The search lowers both rates together, and then raises only the network's.
  router.trace_entry(layout.head(layout.islands.front(), 0), route);
  const Bandwidth nic = capacity_of(route, router, assumptions);
  const Bandwidth local = assumptions.round_down_to_ladder(std::min(nvlink, nic), true);
  return {heads, local, assumptions.raise_to_twice(local, nic, true)};
}

/// A tree's network edges are shared by two GPUs at one NIC. From Hopper on, NCCL gives them all to one GPU sooner than
/// take a worse path for the second.
bool has_tree_on_one_gpu(const Layout& layout, const Router& router, Generation generation) {
  if (layout.ranks() == layout.island_count()) return true;
  if (!has_multicast(generation)) return false;
  const Rank head = layout.head(layout.islands.front(), 0);
  const auto path_to_its_nic = [&](Rank rank) {
    Route route;
    router.trace_exit(rank, router.communicator().slot_of(head), NicChoice::rail, route);
    return route.type;
  };
  return std::ranges::none_of(indices_below(router.communicator().slots_of(0)), [&](Rank rank) {
    return rank != head && path_to_its_nic(rank) <= path_to_its_nic(head);
  });
}

void note_nics_of_a_gpu(const Router& router, const LinkAssumptions& assumptions, NcclGraphs& graphs) {
  const NicLeg& leg = router.nics().receiving(0);
  graphs.nics_per_gpu = static_cast<int>(leg.nics.size());
  graphs.network_rate_per_gpu =
      assumptions.capacity(router.topology().link(leg.links.front().link)) * graphs.nics_per_gpu;
}

int links_to_farthest_peer(const Router& router, const GpuPreset& host) {
  int fewest = host.links;
  Route route;
  for (Rank peer = 1; peer < std::min(router.communicator().ranks(), router.communicator().slots_of(0) + 1); ++peer) {
    if (router.transport(0, peer) != Transport::gpu_link) return 1;
    router.trace({0}, {peer}, NicChoice::own, route);
    const Bandwidth rate = router.topology().link(route.links.front().link).line_rate;
    fewest = std::min(fewest, static_cast<int>(std::lround(rate / host.link_rate)));
  }
  return std::max(1, fewest);
}

}  // namespace

std::vector<Island> find_islands(const Router& router) {
  std::vector<Island> islands{Island{}};
  for (Rank rank = 1; rank < router.communicator().ranks(); ++rank) {
    Island& last = islands.back();
    bool joined = false;
    for (Rank member = rank - 1; member >= last.first && !joined; --member) {
      joined = router.transport(member, rank) != Transport::network;
    }
    if (joined) {
      ++last.size;
    } else {
      islands.push_back({.first = rank});
    }
  }
  return islands;
}

NcclGraphs search_graphs(const Router& router, const GpuPreset& host, const NcclSettings& settings) {
  const LinkAssumptions assumptions{host, settings.version};
  NcclGraphs graphs{.layout = {.islands = find_islands(router)}};
  Layout& layout = graphs.layout;
  const bool crosses_network = layout.island_count() > 1;

  Bandwidth rate{HUGE_VAL};
  std::map<std::vector<int>, int> design_of_shape;
  for (Island& island : layout.islands) {
    const auto [known, is_new] = design_of_shape.try_emplace(island_shape(router.communicator(), island),
                                                             static_cast<int>(layout.designs.size()));
    island.design = known->second;
    if (!is_new) continue;
    RingSet rings = search_rings(router, assumptions, {island, crosses_network, settings.cross_nic});
    note_path_types(router, island, rings, graphs);
    rate = std::min(rate, rings.rate);
    layout.ring_exit = std::max(layout.ring_exit, rings.exit);
    layout.designs.push_back({std::move(rings.orders), find_heads(router, island, crosses_network)});
  }
  graphs.ring = split_fast_channels({layout.distinct_channels(), rate, rate}, host.generation);
  graphs.tree = tree_graph(graphs, router, assumptions);
  graphs.nvls = nvls_graph(layout, router, assumptions);
  graphs.links_to_farthest_peer = links_to_farthest_peer(router, host);
  // The rings through a rack differ in order, though the model's need not.
  if (layout.islands.front().size > most_nvls_heads) graphs.same_order = false;
  if (!crosses_network) return graphs;
  graphs.tree_on_one_gpu = has_tree_on_one_gpu(layout, router, host.generation);
  note_nics_of_a_gpu(router, assumptions, graphs);
  return graphs;
}

}  // namespace ringside
