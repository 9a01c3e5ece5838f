#include "topology/fabric/search.hpp"

#include <ranges>

#include "core/hashing.hpp"

namespace ringside {

FabricSearch::FabricSearch(const Topology& topology)
    : topology_{topology}, live_links_(topology.wiring().switches.size()), remembered_(live_links_.size()) {
  for (LinkId id = topology.first_fabric_link(); id < std::ssize(topology.links()); ++id) {
    const Link& link = topology.link(id);
    if (!link.is_trunk && !link.is_dead()) live_links_[link.from].push_back(id);
  }
}

FabricSearch::Distances FabricSearch::search(DeviceId target) const {
  Distances distances{std::vector<int>(live_links_.size(), -1), {target}};
  auto& [hops, order] = distances;
  hops[target] = 0;
  for (std::size_t done = 0; done < order.size(); ++done) {
    const DeviceId at = order[done];
    for (const LinkId id : live_links_[at]) {
      const DeviceId next = topology_.link(id).to;
      if (hops[next] >= 0) continue;
      hops[next] = hops[at] + 1;
      order.push_back(next);
    }
  }
  return distances;
}

void FabricSearch::next_hops(DeviceId from, std::span<const int> hops, std::vector<LinkShare>& next) const {
  next.clear();
  double total = 0;
  for (const LinkId id : live_links_[from]) {
    const Link& link = topology_.link(id);
    if (hops[link.to] >= hops[from]) continue;
    next.push_back({id, link.line_rate.value() * link.health});
    total += next.back().weight;
  }
  for (LinkShare& share : next) share.weight /= total;
}

void FabricSearch::route(DeviceId from, DeviceId to, PathHash hash, double weight,
                         std::vector<LinkShare>& links) const {
  Remembered& known = remembered_[to];
  std::call_once(known.once, [&] { known.hops = search(to).hops; });
  std::vector<LinkShare> next;
  std::map<DeviceId, double> front{{from, weight}};
  for (int left = known.hops[from]; left > 0; --left) {
    std::map<DeviceId, double> reached;
    for (const auto& [at, arriving] : front) {
      next_hops(at, known.hops, next);
      if (hash) next = {{next[pick(mixed(*hash, at), static_cast<int>(next.size()))].link}};
      for (const auto& [link, share] : next) {
        links.push_back({link, arriving * share});
        reached[topology_.link(link).to] += arriving * share;
      }
    }
    front = std::move(reached);
  }
}

void FabricSearch::load(const AllPairsDemand& demand, std::span<double> links) const {
  std::vector<LinkShare> next;
  for (DeviceId target = 0; target < std::ssize(demand.received); ++target) {
    if (demand.received[target] == 0) continue;
    const auto [hops, order] = search(target);
    std::vector<double> passing = demand.sent;
    for (const DeviceId at : std::views::reverse(order)) {
      if (passing[at] == 0) continue;
      next_hops(at, hops, next);
      for (const auto& [link, share] : next) {
        links[link - topology_.first_fabric_link()] += passing[at] * share * demand.received[target];
        passing[topology_.link(link).to] += passing[at] * share;
      }
    }
  }
}

}  // namespace ringside
