#include "topology/fabric/routes.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <boost/property_map/property_map.hpp>
#include <utility>

#include "core/hashing.hpp"
#include "topology/fabric/search.hpp"

namespace ringside {
namespace {

/// Rehashes to try. With one path in eight alive, all of them fail with a probability of (7/8)^64 = 0.02%.
constexpr int most_rehashes = 64;

}  // namespace

FabricRoutes::FabricRoutes(const Fabric& fabric, const Topology& topology)
    : fabric_{fabric}, topology_{topology}, components_(fabric.wiring().switches.size()) {
  std::vector<int> ranks(components_.size());
  std::vector<DeviceId> parents(components_.size());
  const boost::identity_property_map index;
  boost::disjoint_sets sets{boost::make_iterator_property_map(ranks.begin(), index),
                            boost::make_iterator_property_map(parents.begin(), index)};
  for (DeviceId id = 0; id < std::ssize(components_); ++id) sets.make_set(id);
  bool damaged = false;
  for (LinkId id = topology.first_fabric_link(); id < topology.link_count(); id += 2) {
    const Link& link = topology.link(id);
    damaged = damaged || link.is_dead();
    if (!link.is_dead() && !link.is_trunk) sets.union_set(link.from, link.to);
  }
  for (DeviceId id = 0; id < std::ssize(components_); ++id) components_[id] = sets.find_set(id);
  if (damaged || fabric.is_searched()) search_ = std::make_shared<FabricSearch>(topology);
}

bool FabricRoutes::add_usual_route(DeviceId from, DeviceId to, PathHash hash, double weight,
                                   std::vector<LinkShare>& links) const {
  const std::size_t first = links.size();
  fabric_.route(from, to, hash, weight, links);
  bool live = true;
  for (LinkShare& share : std::span{links}.subspan(first)) {
    share.link += topology_.first_fabric_link();
    live = live && (search_ == nullptr || !topology_.link(share.link).is_dead());
  }
  return live;
}

bool FabricRoutes::has_detour(LinkId dead) const {
  const Link& link = topology_.link(dead);
  return !link.is_trunk && components_[link.from] == components_[link.to];
}

void FabricRoutes::route(DeviceId from, DeviceId to, PathHash hash, double weight,
                         std::vector<LinkShare>& links) const {
  if (from == to) return;
  if (fabric_.is_searched()) {
    search_->route(from, to, hash, weight, links);
    return;
  }
  const std::size_t first = links.size();
  for (int draw = 0; draw < (hash ? most_rehashes : 1); ++draw) {
    links.resize(first);
    if (add_usual_route(from, to, draw > 0 && hash ? mixed(*hash, draw) : hash, weight, links)) return;
  }
  const std::vector usual(links.begin() + static_cast<std::ptrdiff_t>(first), links.end());
  links.resize(first);
  for (const LinkShare& share : usual) {
    const Link& link = topology_.link(share.link);
    if (!link.is_dead()) {
      links.push_back(share);
    } else if (has_detour(share.link)) {
      search_->route(link.from, link.to, hash, share.weight, links);
    } else {
      links.resize(first);
      search_->route(from, to, hash, weight, links);
      return;
    }
  }
}

void FabricRoutes::load(const AllPairsDemand& demand, std::span<double> links) const {
  if (search_ == nullptr) {
    fabric_.load(demand, links);
    return;
  }
  const LinkId base = topology_.first_fabric_link();
  std::vector<double> usual(links.size());
  fabric_.load(demand, usual);
  std::vector<LinkId> blocked;
  for (LinkId id = base; id < topology_.link_count(); ++id) {
    if (usual[id - base] > 0 && topology_.link(id).is_dead()) blocked.push_back(id);
  }
  if (fabric_.is_searched() || !std::ranges::all_of(blocked, [&](LinkId id) { return has_detour(id); })) {
    search_->load(demand, links);
    return;
  }
  std::vector<LinkShare> detours;
  for (const LinkId id : blocked) {
    search_->route(topology_.link(id).from, topology_.link(id).to, std::nullopt, std::exchange(usual[id - base], 0),
                   detours);
  }
  for (const auto& [link, load] : detours) usual[link - base] += load;
  std::ranges::transform(links, usual, links.begin(), std::plus{});
}

}  // namespace ringside
