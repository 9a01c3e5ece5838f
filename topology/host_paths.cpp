#include "topology/host_paths.hpp"

#include <algorithm>

namespace ringside {

Path& Path::then(const Path& next) {
  links.insert(links.end(), next.links.begin(), next.links.end());
  type = std::max(type, next.type);
  return *this;
}

HostPaths::HostPaths(const Topology& topology, DeviceKind ranks_on, std::span<const LinkId> dead)
    : topology_{topology},
      gpus_{topology.first_host_devices(ranks_on)},
      nics_{topology.first_host_devices(DeviceKind::nic)} {
  const auto search = [&](DeviceId start, bool gpu_links) {
    return topology.search(start, [&](LinkId id) {
      const LinkClass link = topology.link(id).link_class;
      if (gpu_links && std::ranges::count(dead, id) > 0) return false;
      return id < topology.links_per_host() && link != LinkClass::network && joins_gpus(link) == gpu_links;
    });
  };
  for (const DeviceId start : gpus_) {
    gpu_link_trees_.push_back(search(start, true));
    pcie_trees_[start] = search(start, false);
  }
  for (const DeviceId port : nics_) {
    pcie_trees_[port] = search(port, false);
    std::ranges::copy_if(topology.links_from(port), std::back_inserter(cables_),
                         [&](LinkId id) { return topology.link(id).link_class == LinkClass::network; });
  }
}

std::optional<Path> HostPaths::over_gpu_links(int from, int to) const {
  if (from == to) return Path{};
  Path path{trace_back(gpu_link_trees_.at(from), gpu(to)), PathType::nvl};
  if (path.links.empty() || path.links.size() > 2) return std::nullopt;
  if (path.links.size() == 2 && !switch_link(from)) path.type = PathType::nvb;
  return path;
}

Path HostPaths::over_pcie(DeviceId from, DeviceId to) const {
  const bool forward = pcie_trees_.contains(from);
  std::vector<LinkId> links = trace_back(pcie_trees_.at(forward ? from : to), forward ? to : from);
  if (!forward) {
    std::ranges::reverse(links);
    for (LinkId& link : links) link = reversed(link);
  }
  const PathType type = path_type_of(topology_, links);
  return {std::move(links), type};
}

DeviceId HostPaths::nearest(DeviceKind kind, int gpu_index) const {
  return std::ranges::min(topology_.first_host_devices(kind), {},
                          [&](DeviceId device) { return trace_back(pcie_trees_.at(gpu(gpu_index)), device).size(); });
}

std::optional<LinkId> HostPaths::switch_link(int gpu_index) const {
  return link_to(gpu(gpu_index), DeviceKind::nvswitch);
}

LinkId HostPaths::cable(int nic_index) const { return cables_.at(nic_index); }

std::optional<LinkId> HostPaths::link_to(DeviceId from, DeviceKind kind) const {
  for (const LinkId id : topology_.links_from(from)) {
    if (topology_.device(topology_.link(id).to).kind == kind) return id;
  }
  return std::nullopt;
}

std::vector<LinkId> HostPaths::trace_back(const SearchTree& arrivals, DeviceId to) const {
  std::vector<LinkId> links;
  for (auto step = arrivals.find(to); step != arrivals.end(); step = arrivals.find(topology_.link(step->second).from)) {
    links.push_back(step->second);
  }
  std::ranges::reverse(links);
  return links;
}

PathType path_type_of(const Topology& topology, std::span<const LinkId> links) {
  const auto crosses = [&](LinkClass wanted) {
    return std::ranges::any_of(links, [&](LinkId id) { return topology.link(id).link_class == wanted; });
  };
  if (crosses(LinkClass::network) || crosses(LinkClass::uplink)) return PathType::net;
  if (crosses(LinkClass::nvswitch)) return PathType::nvl;
  if (crosses(LinkClass::socket)) return PathType::sys;
  if (crosses(LinkClass::c2c)) return crosses(LinkClass::pcie) ? PathType::p2c : PathType::c2c;
  if (crosses(LinkClass::pcie_root)) return PathType::phb;
  if (links.empty()) return PathType::loc;
  return links.size() > 2 ? PathType::pxb : PathType::pix;
}

}  // namespace ringside
