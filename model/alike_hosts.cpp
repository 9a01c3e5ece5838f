#include "model/alike_hosts.hpp"

#include <algorithm>

namespace ringside {
namespace {

/// A judgement, since the work grows with the square of this. A pair of hosts with 16 rails stays within it.
constexpr std::size_t most_edge_switches = 32;

/// Maps each number to its rank among the distinct ones. That keeps their order, by which ties are broken.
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

void describe_link(const Link& link, std::vector<double>& features) {
  features.insert(features.end(), {link.line_rate.value(), link.health, link.delay.value()});
}

/// Returns whether all of their links are live.
bool add_hosts(const ClusterModel& model, std::span<const int> hosts, std::vector<double>& features) {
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
      describe_link(link, features);
    }
  }
  return true;
}

std::vector<double> route_features(const ClusterModel& model, std::span<const DeviceId> edges) {
  std::vector<double> features;
  std::vector<LinkShare> shares;
  for (const DeviceId from : edges) {
    for (const DeviceId to : edges) {
      model.routes()->route(from, to, std::nullopt, 1, shares);
      features.push_back(static_cast<double>(shares.size()));
    }
  }
  std::vector<int> cables;
  cables.reserve(shares.size());
  for (const LinkShare& share : shares) cables.push_back(share.link / 2);
  const Renumbering cable_number{cables};
  for (const auto& [link, weight] : shares) {
    features.insert(features.end(), {2 * cable_number(link / 2) + link % 2, weight});
    describe_link(model.topology().link(link), features);
  }
  return features;
}

int number_of(std::vector<double> features, std::map<std::vector<double>, int>& known) {
  return known.try_emplace(std::move(features), static_cast<int>(known.size())).first->second;
}

}  // namespace

int AlikeHosts::cabling_of(DeviceId edge) {
  const auto [entry, is_new] = cabling_by_switch_.try_emplace(edge);
  if (!is_new) return entry->second;
  const Topology& topology = cluster_->topology();
  Features features;
  for (const LinkId id : topology.links_from(edge)) {
    if (id < topology.first_fabric_link()) continue;
    features.push_back(topology.link(id).to);
    describe_link(topology.link(id), features);
  }
  return entry->second = number_of(std::move(features), cablings_);
}

int AlikeHosts::routes_between(std::span<const DeviceId> edges) {
  const auto& network = cluster_->cluster().network;
  if (!network || !network->fabric->is_searched()) return number_of(route_features(*cluster_, edges), routes_);
  // A search cannot tell switches with the same cabling apart, and is too slow to repeat for each pair of them.
  std::vector<int> cablings;
  for (const DeviceId edge : edges) cablings.push_back(cabling_of(edge));
  const auto [entry, is_new] = routes_by_cablings_.try_emplace(std::move(cablings));
  if (is_new) entry->second = number_of(route_features(*cluster_, edges), routes_);
  return entry->second;
}

std::vector<int> AlikeHosts::first_like(std::vector<int> hosts) {
  const Cluster& cluster = cluster_->cluster();
  Features features;
  if ((cluster.network && cluster.network->hashing) || !add_hosts(*cluster_, hosts, features)) return hosts;
  if (cluster.network && hosts.size() > 1) {
    std::vector<DeviceId> edges;
    for (const int host : hosts) {
      for (int nic = 0; nic < cluster.nics_per_node(); ++nic) edges.push_back(cluster_->topology().edge_of(host, nic));
    }
    const Renumbering edge_number{edges};
    const FabricRoutes& routes = *cluster_->routes();
    const auto is_cut_off = [&](DeviceId edge) { return routes.part_of(edge) != routes.part_of(edges.front()); };
    if (edge_number.distinct().size() > most_edge_switches || std::ranges::any_of(edges, is_cut_off)) return hosts;
    for (const DeviceId edge : edges) features.push_back(edge_number(edge));
    features.push_back(routes_between(edge_number.distinct()));
  }
  return first_.try_emplace(std::move(features), std::move(hosts)).first->second;
}

}  // namespace ringside
