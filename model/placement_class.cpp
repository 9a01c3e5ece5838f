#include "model/placement_class.hpp"

#include <algorithm>

namespace ringside {
namespace {

/// The work grows with the square of this. A pair of hosts with 16 rails stays within it.
constexpr std::size_t most_edge_switches = 32;

/// Stands for each number by its place among the distinct ones. That keeps their order, by which ties are broken.
class Renumbering {
 public:
  explicit Renumbering(std::vector<int> numbers) : sorted_{std::move(numbers)} {
    std::ranges::sort(sorted_);
    sorted_.erase(std::ranges::unique(sorted_).begin(), sorted_.end());
  }

  [[nodiscard]] const std::vector<int>& distinct() const { return sorted_; }
  [[nodiscard]] double operator()(int number) const {
    return static_cast<double>(std::ranges::lower_bound(sorted_, number) - sorted_.begin());
  }

 private:
  std::vector<int> sorted_;
};

void add_link(const Link& link, PlacementClass& features) {
  features.insert(features.end(), {link.line_rate.value(), link.health, link.delay.value()});
}

/// Returns whether all of their links are live.
bool add_hosts(const ClusterModel& model, std::span<const int> hosts, PlacementClass& features) {
  const Topology& topology = model.topology();
  const int hosts_per_domain = model.cluster().hosts_per_domain();
  std::vector<int> domains;
  for (const int host : hosts) domains.push_back(host / hosts_per_domain);
  const Renumbering domain_number{domains};
  const Renumbering host_number{{hosts.begin(), hosts.end()}};
  for (const int host : hosts) {
    features.insert(features.end(), {-1, host_number(host), domain_number(host / hosts_per_domain)});
    for (LinkId id = 0; id < topology.links_per_host(); id += 2) {
      const Link& link = topology.link(topology.on_host(host, id));
      if (link.is_dead()) return false;
      // Only faults and cables differ between hosts.
      if (!link.is_faulty() && link.link_class != LinkClass::network) continue;
      features.push_back(id);
      add_link(link, features);
    }
  }
  return true;
}

/// Returns whether the switches of their NICs are few, and all joined.
bool add_routes(const ClusterModel& model, std::span<const int> hosts, PlacementClass& features) {
  const FabricRoutes& routes = *model.routes();
  std::vector<DeviceId> edges;
  for (const int host : hosts) {
    for (int nic = 0; nic < model.cluster().nics_per_node(); ++nic) edges.push_back(model.edge_of(host, nic));
  }
  const Renumbering edge_number{edges};
  if (edge_number.distinct().size() > most_edge_switches) return false;
  for (const DeviceId edge : edges) features.push_back(edge_number(edge));

  std::vector<LinkShare> shares;
  for (const DeviceId from : edge_number.distinct()) {
    for (const DeviceId to : edge_number.distinct()) {
      const bool is_joined = routes.part_of(from) == routes.part_of(to);
      if (!is_joined && hosts.size() > 1) return false;
      if (is_joined) routes.route(from, to, std::nullopt, 1, shares);
      features.push_back(static_cast<double>(shares.size()));
    }
  }
  std::vector<LinkId> links;
  links.reserve(shares.size());
  for (const LinkShare& share : shares) links.push_back(share.link / 2);
  const Renumbering cable_number{links};
  for (const auto& [link, weight] : shares) {
    features.insert(features.end(), {2 * cable_number(link / 2) + link % 2, weight});
    add_link(model.topology().link(link), features);
  }
  return true;
}

}  // namespace

std::optional<PlacementClass> placement_class(const ClusterModel& model, std::span<const int> hosts) {
  const std::optional<Network>& network = model.cluster().network;
  PlacementClass features;
  if ((network && network->hashing) || !add_hosts(model, hosts, features)) return std::nullopt;
  if (network && !add_routes(model, hosts, features)) return std::nullopt;
  return features;
}

}  // namespace ringside
