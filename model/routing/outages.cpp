#include "model/routing/outages.hpp"

#include <algorithm>

namespace ringside {
namespace {

class Survey {
 public:
  Survey(const Topology& topology, std::span<const int> hosts, const TransportRules& rules)
      : topology_{topology},
        hosts_{hosts},
        rules_{rules},
        paths_{topology, rules.on_cpus ? DeviceKind::cpu : DeviceKind::gpu},
        memories_{topology.first_host_devices(DeviceKind::memory)},
        gpus_{static_cast<int>(topology.first_host_devices(rules.on_cpus ? DeviceKind::cpu : DeviceKind::gpu).size())} {
  }

  void inspect_hosts() {
    for (const int host : hosts_) {
      if (topology_.is_plain(host)) continue;
      const std::vector<Link> links = topology_.links_of(host);
      if (std::ranges::none_of(links, &Link::is_dead)) continue;
      HostOutage& loss = found_.losses[host];
      for (LinkId id = 0; id < std::ssize(links); ++id) {
        if (links[id].is_dead() && joins_gpus(links[id].link_class)) loss.gpu_links.push_back(id);
      }
      for (int gpu = 0; gpu < gpus_; ++gpu) {
        if (!is_on_the_bus(host, paths_.gpu(gpu))) found_.cut_off_from_memory.emplace(host, gpu);
      }
      std::ranges::copy_if(rules_.nics, std::back_inserter(loss.nics), [&](int nic) {
        return links[paths_.cable(nic)].is_dead() || !is_on_the_bus(host, paths_.nic(nic));
      });
    }
  }

  void inspect_rails(const FabricRoutes& fabric) {
    std::set<int> main_parts;
    std::vector<int> broken_rails;
    for (const int nic : rules_.nics) {
      const auto part_of = [&](int host) {
        return fabric.part_of(topology_.link(topology_.on_host(host, paths_.cable(nic))).to);
      };
      std::map<int, int> members;
      for (const int host : hosts_) members[part_of(host)] += has_lost(host, nic) ? 0 : 1;
      const auto [main, live] = *std::ranges::max_element(members, {}, [](const auto& part) { return part.second; });
      if (live > 0) main_parts.insert(main);
      if (live == std::ssize(hosts_)) continue;
      broken_rails.push_back(nic);
      for (const int host : hosts_) {
        if (part_of(host) != main && !has_lost(host, nic)) found_.losses[host].nics.push_back(nic);
      }
    }
    found_.rails_apart = main_parts.size() > 1;
    settle_nics(broken_rails);
  }

  void ignore_nics() {
    for (auto& [host, loss] : found_.losses) loss.nics.clear();
  }

  [[nodiscard]] Outages finish() && { return std::move(found_); }

 private:
  [[nodiscard]] bool is_on_the_bus(int host, DeviceId device) const {
    return std::ranges::all_of(memories_, [&](DeviceId memory) {
      return std::ranges::none_of(paths_.over_pcie(device, memory).links,
                                  [&](LinkId id) { return topology_.link(topology_.on_host(host, id)).is_dead(); });
    });
  }

  [[nodiscard]] bool has_lost(int host, int nic) const {
    const auto loss = found_.losses.find(host);
    return loss != found_.losses.end() && std::ranges::count(loss->second.nics, nic) > 0;
  }

  void settle_nics(const std::vector<int>& broken_rails) {
    for (auto& [host, loss] : found_.losses) {
      std::ranges::sort(loss.nics);
      if (loss.nics.size() == rules_.nics.size()) found_.off_the_network.insert(host);
    }
    if (!found_.rails_apart || broken_rails.empty() || !found_.off_the_network.empty()) return;
    for (const auto& [host, loss] : found_.losses) {
      if (broken_rails.size() == rules_.nics.size() && !loss.nics.empty()) found_.off_the_network.insert(host);
    }
    for (const int host : hosts_) found_.losses[host].nics = broken_rails;
  }

  const Topology& topology_;
  std::span<const int> hosts_;
  const TransportRules& rules_;
  HostPaths paths_;
  std::vector<DeviceId> memories_;
  int gpus_;
  Outages found_;
};

}  // namespace

Outages find_outages(const Topology& topology, const FabricRoutes* fabric, std::span<const int> hosts,
                     const TransportRules& rules) {
  Survey survey{topology, hosts, rules};
  survey.inspect_hosts();
  if (fabric != nullptr) {
    survey.inspect_rails(*fabric);
  } else {
    survey.ignore_nics();
  }
  return std::move(survey).finish();
}

}  // namespace ringside
