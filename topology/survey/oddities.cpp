#include "topology/survey/oddities.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/commonest.hpp"
#include "core/name_ranges.hpp"
#include "core/percent.hpp"
#include "topology/fabric/routes.hpp"
#include "topology/host_paths.hpp"
#include "topology/survey/folding.hpp"

namespace ringside {
namespace {

/// Rates above this ratio count as equal. A judgement: line codes and rounding alone make a few percent of difference.
constexpr double same_rate = 0.95;
/// A leaf belongs to a rail if this share of its NICs do. A judgement: a clear majority, which one stray in four keeps.
constexpr double rail_majority = 0.75;

class OddityFinder {
 public:
  OddityFinder(const Cluster& cluster, const Topology& topology) : cluster_{cluster}, topology_{topology} {}

  [[nodiscard]] std::vector<Oddity> find() && {
    check_slots();
    check_gpu_links();
    if (cluster_.has_gpus()) check_nic_affinity();
    for (const LinkId id : topology_.faulty_links()) {
      const Link& link = topology_.link(id);
      if (link.health < 1)
        note("fault", link.is_dead() ? "dead" : "at " + percent(link.health) + " of the rate", topology_.link_name(id));
    }
    if (cluster_.network) {
      check_cables();
      check_leaves();
      check_parts();
    }
    std::vector<Oddity> all;
    all.reserve(found_.size());
    for (const auto& [what, names] : found_)
      all.push_back({what.first, fmt::format("{}: {}", abridged(names, 4), what.second)});
    return all;
  }

 private:
  void note(std::string kind, std::string trouble, std::string name) {
    found_[{std::move(kind), std::move(trouble)}].push_back(std::move(name));
  }

  [[nodiscard]] std::string part_name(DeviceId id) const { return topology_.device(id).short_name(); }

  /// To the CPU or a PCIe switch; 0 for a device that has none.
  [[nodiscard]] Bandwidth slot_rate(DeviceId device) const {
    for (const LinkId id : topology_.links_from(device)) {
      const Link& link = topology_.link(id);
      if (id % 2 == 0 && (link.link_class == LinkClass::pcie || link.link_class == LinkClass::pcie_root))
        return link.line_rate;
    }
    return {};
  }

  void check_slots() {
    const Bandwidth full = pcie_line_rate(cluster_.host.pcie_gen, full_pcie_width);
    for (const DeviceKind kind : {DeviceKind::gpu, DeviceKind::pcie_switch, DeviceKind::nic}) {
      const bool is_nic = kind == DeviceKind::nic;
      const Bandwidth needed = is_nic && cluster_.network ? cluster_.network->nic_rate : full;
      for (const DeviceId device : topology_.first_host_devices(kind)) {
        const Bandwidth rate = slot_rate(device);
        if (rate == Bandwidth{} || rate >= needed * same_rate) continue;
        note("narrow_pcie",
             fmt::format("a narrow PCIe link of {}, where {} has {}", in_bytes(rate),
                         is_nic && cluster_.network ? "the NIC's cable" : "a full slot", in_bytes(needed)),
             part_name(device));
      }
    }
  }

  void check_gpu_links() {
    std::map<DeviceId, Bandwidth> totals;
    Bandwidth most;
    for (const DeviceId gpu : topology_.first_host_devices(DeviceKind::gpu)) {
      Bandwidth& total = totals[gpu];
      for (const LinkId id : topology_.links_from(gpu))
        total += joins_gpus(topology_.link(id).link_class) ? topology_.link(id).line_rate : Bandwidth{};
      most = std::max(most, total);
    }
    const bool switched = cluster_.host.intra == GpuInterconnect::nvswitch;
    if (switched) most = std::max(most, cluster_.host.link_rate * cluster_.host.links);
    for (const auto& [gpu, total] : totals) {
      if (total < most) {
        note("uneven_gpu_links",
             fmt::format("{:g} GPU links, where {:g} are usual here", total / cluster_.host.link_rate,
                         most / cluster_.host.link_rate),
             part_name(gpu));
      }
    }
  }

  void check_nic_affinity() {
    const HostPaths paths{topology_};
    const auto nics = static_cast<int>(topology_.first_host_devices(DeviceKind::nic).size());
    std::vector<PathType> of_nic(nics, PathType::net);
    PathType farthest_gpu = PathType::loc;
    for (int gpu = 0; gpu < cluster_.host.gpus_per_node && nics > 0; ++gpu) {
      PathType nearest = PathType::net;
      for (int nic = 0; nic < nics; ++nic) {
        const PathType type = paths.over_pcie(paths.gpu(gpu), paths.nic(nic)).type;
        nearest = std::min(nearest, type);
        of_nic[nic] = std::min(of_nic[nic], type);
      }
      farthest_gpu = std::max(farthest_gpu, nearest);
      if (nearest < PathType::phb) continue;
      note("far_nic",
           fmt::format("the nearest NIC is far, {} ({}), so GPUDirect RDMA is off by default",
                       nearest == PathType::sys ? "on another socket" : "beyond the CPU", path_type_names[nearest]),
           part_name(paths.gpu(gpu)));
    }
    for (int nic = 0; nic < nics; ++nic) {
      if (of_nic[nic] > farthest_gpu) {
        note("far_nic",
             fmt::format("far from every GPU ({}), so NCCL will leave it idle", path_type_names[of_nic[nic]]),
             part_name(paths.nic(nic)));
      }
    }
  }

  void check_cables() {
    const std::vector<int> tiers = switch_tiers(topology_);
    std::map<int, std::vector<LinkId>> by_tier;
    for (LinkId id = 0; id < topology_.link_count(); id += 2) {
      const Link& link = topology_.link(id);
      if (link.link_class == LinkClass::network) by_tier[0].push_back(id);
      if (link.link_class == LinkClass::uplink && !link.is_trunk && cluster_.network &&
          cluster_.network->fabric->lists_cables())
        by_tier[std::max(tiers[link.from], tiers[link.to])].push_back(id);
    }
    for (const auto& [tier, ids] : by_tier) {
      const Bandwidth usual = commonest(ids, [&](LinkId id) { return topology_.link(id).line_rate; });
      for (const LinkId id : ids) {
        const Bandwidth rate = topology_.link(id).line_rate;
        if (rate < usual * same_rate) {
          note("slow_cable", fmt::format("a slow cable of {}, among cables of {}", in_bits(rate), in_bits(usual)),
               topology_.link_name(id));
        }
      }
    }
  }

  void check_rail(const std::vector<DeviceId>& nics) {
    const auto rail_of = [&](DeviceId nic) { return topology_.device(nic).index; };
    const int rail = commonest(nics, rail_of);
    if (static_cast<double>(std::ranges::count(nics, rail, rail_of)) < rail_majority * static_cast<double>(nics.size()))
      return;
    for (const DeviceId nic : nics) {
      if (rail_of(nic) != rail) note("off_rail", "plugged into the leaf of another rail", topology_.device_name(nic));
    }
  }

  void check_leaves() {
    const std::vector<int> tiers = switch_tiers(topology_);
    for (DeviceId leaf = 0; leaf < std::ssize(tiers); ++leaf) {
      Bandwidth down;
      Bandwidth up;
      std::vector<DeviceId> nics;
      for (const LinkId id : topology_.links_from(leaf)) {
        const Link& link = topology_.link(id);
        if (link.is_dead()) continue;
        if (link.link_class == LinkClass::network) nics.push_back(link.to);
        (link.link_class == LinkClass::network ? down : up) += link.line_rate * link.health;
      }
      if (nics.empty()) continue;
      check_rail(nics);
      if (up > Bandwidth{} && up < down * same_rate)
        note("oversubscribed", fmt::format("oversubscribed {:.2g}:1", down / up), topology_.device_name(leaf));
    }
  }

  void check_parts() {
    const std::vector<std::vector<int>> parts = connected_hosts(cluster_, topology_);
    if (parts.size() == 1) return;
    for (const std::vector<int>& hosts : parts)
      note("disconnected", "parts of the network that no link joins", cluster_.names.ranges(hosts));
  }

  const Cluster& cluster_;
  const Topology& topology_;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> found_;  ///< the names, by kind and trouble
};

}  // namespace

std::vector<std::vector<int>> connected_hosts(const Cluster& cluster, const Topology& topology) {
  if (!cluster.network) return {};
  const Fabric& fabric = *cluster.network->fabric;
  const FabricRoutes routes{fabric, topology};
  std::map<int, int> nics_in_part;
  for (int port = 0; port < cluster.nodes * cluster.nics_per_node(); ++port)
    ++nics_in_part[routes.part_of(fabric.socket(port / cluster.nics_per_node(), port % cluster.nics_per_node()).edge)];
  std::map<int, std::vector<int>> parts;
  for (int host = 0; host < cluster.nodes; ++host) {
    // A host belongs to the largest component that it is plugged into.
    std::pair<int, int> best;
    for (int nic = 0; nic < cluster.nics_per_node(); ++nic) {
      const int part = routes.part_of(fabric.socket(host, nic).edge);
      best = std::max(best, {nics_in_part[part], part});
    }
    parts[best.second].push_back(host);
  }
  std::vector<std::vector<int>> all;
  all.reserve(parts.size());
  for (auto& [part, hosts] : parts) all.push_back(std::move(hosts));
  return all;
}

std::vector<Oddity> find_oddities(const Cluster& cluster, const Topology& topology) {
  return OddityFinder{cluster, topology}.find();
}

}  // namespace ringside
