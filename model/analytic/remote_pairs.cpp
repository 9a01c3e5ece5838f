#include "model/analytic/remote_pairs.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/hashing.hpp"

namespace ringside {
namespace {

/// A judgement of speed: up to here, routing each pair of hosts is quicker than a pass over the whole fabric.
constexpr int most_hosts_by_pair = 32;
/// A load below this many blocks is the rounding error of a subtraction, and counts as 0.
constexpr double residue = 1e-6;

/// Box and Muller's draw from the standard normal distribution.
double normal_draw(std::uint64_t hash) {
  const auto uniform = [](std::uint64_t bits) { return (static_cast<double>(bits >> 11U) + 0.5) * 0x1p-53; };
  return std::sqrt(-2 * std::log(uniform(hash))) * std::cos(2 * std::numbers::pi * uniform(mixed(hash, 0)));
}

/// The blocks from each NIC of one host to each of another.
using NicMatrix = std::map<std::pair<int, int>, double>;

/// Hosts with the same routes.
struct HostClass {
  const HostRoutes* routes = nullptr;
  std::vector<int> members;
  // The blocks on each link of a member, for each host that it reaches over NVLink, and over the network.
  std::vector<double> over_nvlink;
  std::vector<double> over_network;
  std::vector<NicMatrix> to_class;
};

class RemoteLoader {
 public:
  RemoteLoader(const Router& router, NicChoice nic, const std::function<void(LinkId, double)>& add)
      : router_{router},
        topology_{router.topology()},
        hosts_{static_cast<int>(router.communicator().hosts().size())},
        slots_{router.communicator().slots_of(0)},
        nic_{router.possible(nic)},
        add_{add} {
    for (int host = 0; host < hosts_; ++host) {
      domains_[router.domain_of(host * slots_)].push_back(host);
      const auto known = std::ranges::find(classes_, &router.routes_of(host), &HostClass::routes) - classes_.begin();
      if (known == std::ssize(classes_)) classes_.push_back({&router.routes_of(host)});
      classes_[known].members.push_back(host);
      class_of_.push_back(static_cast<int>(known));
    }
    for (HostClass& each : classes_) describe(each);
  }

  RemotePairs load(PathSpread spread) && {
    found_.hosts_across_network.resize(hosts_);
    for (const auto& [domain, members] : domains_) {
      for (const int host : members) load_host(host, static_cast<int>(members.size()));
    }
    found_.slowest = Chain::of(domains_.size() > 1 ? Transport::network : Transport::gpu_link);
    if (router_.has_delays()) note_host_delays();
    if (domains_.size() > 1) load_fabric(spread);
    return std::move(found_);
  }

 private:
  void describe(HostClass& hosts) {
    hosts.over_nvlink.resize(topology_.links_per_host());
    hosts.over_network.resize(topology_.links_per_host());
    hosts.to_class.resize(classes_.size());
    for (int from = 0; from < slots_ && std::ssize(domains_) < hosts_; ++from) {
      for (const LinkId link : hosts.routes->to_nvswitch(from)) {
        hosts.over_nvlink[link] += slots_;
        hosts.over_nvlink[reversed(link)] += slots_;
      }
    }
    for (int pair = 0; pair < slots_ * slots_ && domains_.size() > 1; ++pair) {
      const int to = pair % slots_;
      const NicLeg& out = hosts.routes->nics().sending(pair / slots_, to, nic_);
      for (const NicLeg* leg : {&out, &hosts.routes->nics().receiving(to)}) {
        for (const auto& [link, weight] : leg->links) hosts.over_network[link] += weight;
        found_.staged = found_.staged || leg->staged;
      }
      for (std::size_t other = 0; other < classes_.size(); ++other) {
        for_each_nic_pair(
            out, classes_[other].routes->nics().receiving(to),
            [&](int sender, int receiver, double weight) { hosts.to_class[other][{sender, receiver}] += weight; });
      }
    }
  }

  void load_host(int host, int in_domain) {
    const HostClass& like = classes_[class_of_[host]];
    found_.hosts_across_network[host] = hosts_ - in_domain;
    for (LinkId link = 0; link < topology_.links_per_host(); ++link) {
      const double blocks = like.over_nvlink[link] * (in_domain - 1) + like.over_network[link] * (hosts_ - in_domain);
      if (blocks > 0) add_(topology_.on_host(router_.communicator().hosts()[host], link), blocks);
    }
  }

  /// The slowest hop is taken to be one between the two hosts whose links add the most latency.
  void note_host_delays() {
    std::vector<std::pair<double, int>> delays;
    delays.reserve(hosts_);
    for (int host = 0; host < hosts_; ++host) {
      double sum = 0;
      for (const Link& link : topology_.links_of(router_.communicator().hosts()[host])) sum -= link.delay.value();
      delays.emplace_back(sum, host);
    }
    std::ranges::sort(delays);
    const Rank from = delays[0].second * slots_;
    const auto outsider = std::ranges::find_if(
        delays, [&](const auto& each) { return router_.domain_of(each.second * slots_) != router_.domain_of(from); });
    Route route;
    for (const int host : {delays[1].second, outsider != delays.end() ? outsider->second : delays[1].second}) {
      for (int pair = 0; pair < slots_ * slots_; ++pair) {
        router_.trace({from + pair / slots_}, {host * slots_ + pair % slots_}, nic_, route);
        found_.slowest = longer(found_.slowest, Chain::of(route.transport, route.delay));
      }
    }
  }

  /// Adds the traffic of one host to another, times `sign`.
  void route_hosts(int from, int to, double sign, std::vector<LinkShare>& links) const {
    for (const auto& [nics, blocks] : classes_[class_of_[from]].to_class[class_of_[to]]) {
      router_.fabric().route(router_.edge_of(from, nics.first), router_.edge_of(to, nics.second), std::nullopt,
                             sign * blocks, links);
    }
  }

  /// Loads the fabric with all hosts sending to all, as a product of senders and receivers for each class and NIC. That
  /// includes the pairs within an NVLink domain, which the caller subtracts.
  void load_products(std::span<double> loads) const {
    const std::vector<double> nothing(topology_.wiring().switches.size());
    for (const HostClass& senders : classes_) {
      std::map<int, AllPairsDemand> by_nic;
      for (const auto& [nics, blocks] : senders.to_class.front()) by_nic.try_emplace(nics.first, nothing, nothing);
      for (int host = 0; host < hosts_; ++host) {
        for (const auto& [nics, blocks] : senders.to_class[class_of_[host]])
          by_nic.at(nics.first).received[router_.edge_of(host, nics.second)] += blocks;
      }
      for (auto& [nic, demand] : by_nic) {
        for (const int host : senders.members) demand.sent[router_.edge_of(host, nic)] += 1;
        router_.fabric().load(demand, loads);
      }
    }
  }

  void load_fabric(PathSpread spread) {
    std::vector<LinkShare> links;
    if (hosts_ <= most_hosts_by_pair) {
      for (int pair = 0; pair < hosts_ * hosts_; ++pair) {
        if (router_.domain_of(pair / hosts_ * slots_) != router_.domain_of(pair % hosts_ * slots_))
          route_hosts(pair / hosts_, pair % hosts_, 1, links);
      }
      std::map<LinkId, double> loads;
      for (const auto& [link, blocks] : links) loads[link] += blocks;
      for (const auto& [link, blocks] : loads) add_fabric_load(link, blocks, spread);
      return;
    }
    const LinkId base = topology_.first_fabric_link();
    std::vector<double> loads(topology_.wiring().links.size());
    load_products(loads);
    for (const auto& [domain, members] : domains_) {
      links.clear();
      for (const int from : members) {
        for (const int to : members) route_hosts(from, to, -1, links);
      }
      for (const auto& [link, blocks] : links) loads[link - base] += blocks;
    }
    for (LinkId link = 0; link < std::ssize(loads); ++link) {
      if (loads[link] > residue) add_fabric_load(base + link, loads[link], spread);
    }
  }

  void add_fabric_load(LinkId id, double blocks, PathSpread spread) {
    const Link& link = topology_.link(id);
    found_.slowest.delay = std::max(found_.slowest.delay, link.delay);
    if (spread.paths == 0) {
      add_(id, blocks);
    } else if (!link.is_trunk) {
      add_(id,
           blocks + std::sqrt(blocks / spread.paths) * normal_draw(mixed(mixed(spread.key, router_.identity()), id)));
    } else {
      const LinkId base = topology_.first_fabric_link();
      const Trunk& trunk = *std::ranges::lower_bound(topology_.wiring().trunks, (id & ~1) - base, {}, &Trunk::link);
      std::vector<LinkId> live;
      for (int index = 0; index < trunk.cables; ++index) {
        const LinkId cable = base + trunk.cable(index) + (id & 1);
        if (!topology_.link(cable).is_dead()) live.push_back(cable);
      }
      for (const LinkId cable : live) add_fabric_load(cable, blocks / static_cast<double>(live.size()), spread);
    }
  }

  const Router& router_;
  const Topology& topology_;
  int hosts_;
  int slots_;
  NicChoice nic_;
  const std::function<void(LinkId, double)>& add_;
  std::map<int, std::vector<int>> domains_;
  std::vector<HostClass> classes_;
  std::vector<int> class_of_;
  RemotePairs found_;
};

}  // namespace

RemotePairs load_remote_pairs(const Router& router, NicChoice nic, PathSpread spread,
                              const std::function<void(LinkId, double)>& add) {
  return RemoteLoader{router, nic, add}.load(spread);
}

}  // namespace ringside
