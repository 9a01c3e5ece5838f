#include "model/analytic/link_totals.hpp"

#include <algorithm>
#include <unordered_set>

namespace ringside {
namespace {

/// Judgements that affect only speed and memory: the tree's size, and the children of a step that are compared.
constexpr std::size_t most_steps_per_host = 4;
constexpr int most_siblings = 16;

}  // namespace

LinkTotals::LinkTotals(const Topology& topology)
    : topology_{topology}, places_(topology.hosts()), fabric_(topology.link_count() - topology.first_fabric_link()) {}

void LinkTotals::Addition::apply(std::vector<LinkTotal>& totals) const {
  if (leg == nullptr) {
    totals[link].add(load);
    return;
  }
  for (const auto& [crossed, weight] : leg->links) totals[crossed].add(load, weight);
}

void LinkTotals::add(int host, const Addition& addition) {
  int& place = places_[host];
  if (place >= 0) {
    int child = steps_[place].first_child;
    for (int tried = 0; child != 0 && tried < most_siblings; ++tried, child = steps_[child].next_sibling) {
      if (steps_[child].addition != addition) continue;
      place = child;
      return;
    }
    if (steps_.size() < most_steps_per_host * places_.size()) {
      steps_.push_back({addition, place, 0, steps_[place].first_child});
      steps_[place].first_child = static_cast<int>(steps_.size()) - 1;
      place = steps_[place].first_child;
      return;
    }
    totals_[-1 - host] = totals_of(host);
    place = -1 - host;
  }
  addition.apply(totals_[place]);
}

void LinkTotals::add(LinkId link, LinkTotal load) {
  if (link < topology_.first_fabric_link()) {
    add(link / topology_.links_per_host(), link % topology_.links_per_host(), load);
    return;
  }
  fabric_[link - topology_.first_fabric_link()].add(load);
}

void LinkTotals::add_crossing(const FabricRoutes& routes, DeviceId entry, DeviceId exit, LinkTotal load) {
  if (entry == exit) return;
  routes_ = &routes;
  Crossing& pending = pending_[static_cast<std::size_t>(entry) % most_pending];
  if (pending.entry != entry || pending.exit != exit) {
    route(pending);
    pending = {entry, exit};
  }
  pending.load.add(load);
}

void LinkTotals::route(Crossing& crossing) const {
  if (crossing.entry == crossing.exit) return;
  route_.clear();
  routes_->route(crossing.entry, crossing.exit, std::nullopt, 1, route_);
  for (const auto& [link, weight] : route_) fabric_[link - topology_.first_fabric_link()].add(crossing.load, weight);
  crossing = {};
}

void LinkTotals::route_pending() const {
  if (routes_ == nullptr) return;
  for (Crossing& crossing : pending_) route(crossing);
  routes_ = nullptr;
}

const std::vector<LinkTotal>& LinkTotals::totals_of(int host) const {
  const auto [entry, is_new] = totals_.try_emplace(places_[host], topology_.links_per_host());
  for (int step = places_[host]; is_new && step > 0; step = steps_[step].parent)
    steps_[step].addition.apply(entry->second);
  return entry->second;
}

LinkTotal LinkTotals::of(LinkId link) const {
  route_pending();
  if (link >= topology_.first_fabric_link()) return fabric_[link - topology_.first_fabric_link()];
  return totals_of(link / topology_.links_per_host())[link % topology_.links_per_host()];
}

std::vector<std::pair<LinkId, LinkTotal>> LinkTotals::take(int host) {
  std::vector<std::pair<LinkId, LinkTotal>> taken;
  const std::vector<LinkTotal>& totals = totals_of(host);
  for (LinkId link = 0; link < std::ssize(totals); ++link) {
    if (totals[link].blocks != 0) taken.emplace_back(link, totals[link]);
  }
  places_[host] = 0;
  return taken;
}

void LinkTotals::clear() {
  steps_.assign(1, {});
  totals_.clear();
  pending_ = {};
  std::ranges::fill(places_, 0);
  std::ranges::fill(fabric_, LinkTotal{});
}

std::vector<LinkId> LinkTotals::loaded(bool only_rivals) const {
  route_pending();
  std::vector<LinkId> links;
  std::unordered_set<int> seen;
  for (int host = 0; host < topology_.hosts(); ++host) {
    if (places_[host] == 0 || (only_rivals && topology_.is_plain(host) && !seen.insert(places_[host]).second)) continue;
    const std::vector<LinkTotal>& totals = totals_of(host);
    for (LinkId link = 0; link < std::ssize(totals); ++link) {
      if (totals[link].blocks > 0) links.push_back(topology_.on_host(host, link));
    }
  }
  for (LinkId link = 0; link < std::ssize(fabric_); ++link) {
    if (fabric_[link].blocks > 0) links.push_back(topology_.first_fabric_link() + link);
  }
  return links;
}

}  // namespace ringside
