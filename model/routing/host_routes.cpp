#include "model/routing/host_routes.hpp"

#include <algorithm>
#include <stdexcept>

namespace ringside {
namespace {

HostRoutes::LocalPath find_local_path(const HostPaths& paths, int from_gpu, int to_gpu, const TransportRules& rules) {
  const DeviceId from = paths.gpu(from_gpu);
  const DeviceId to = paths.gpu(to_gpu);
  if (rules.on_cpus) return {Transport::shared_memory, paths.over_pcie(to, paths.nearest(DeviceKind::memory, to_gpu))};
  if (auto path = paths.over_gpu_links(from_gpu, to_gpu); path && path->type <= rules.p2p_level) {
    return {Transport::gpu_link, std::move(*path)};
  }
  if (Path path = paths.over_pcie(from, to); path.type <= rules.p2p_level) return {Transport::pcie, std::move(path)};
  if (!rules.shared_memory) return {};
  const DeviceId buffer = paths.nearest(DeviceKind::memory, to_gpu);
  Path path = paths.over_pcie(from, buffer).then(paths.over_pcie(buffer, to));
  path.type = std::max(path.type, PathType::phb);
  return {Transport::shared_memory, std::move(path)};
}

}  // namespace

HostRoutes::HostRoutes(const HostPaths& paths, std::span<const int> gpus, const TransportRules& rules,
                       const HostOutage& loss)
    : slots_{static_cast<int>(gpus.size())} {
  for (const int from : gpus) {
    for (const int to : gpus) local_.push_back(find_local_path(paths, from, to, rules));
  }
  for (int slot = 0; slot < slots_ && paths.switch_link(gpus[slot]); ++slot) {
    std::vector<LinkId>& way = to_nvswitch_.emplace_back();
    for (int step = 0; step < slots_ && way.empty(); ++step) {
      const int peer = (slot + step) % slots_;
      const LinkId link = paths.switch_link(gpus[peer]).value_or(0);
      if (std::ranges::count(loss.gpu_links, link) > 0) continue;
      way = local(slot, peer).path.links;
      way.push_back(link);
    }
    can_multicast_ = can_multicast_ && way.size() == 1;
  }
  if (!rules.nics.empty()) nics_.emplace(paths, gpus, rules, loss.nics);
}

const NicAccess& HostRoutes::nics() const {
  if (!nics_) throw std::logic_error{"a route needs a network that the cluster lacks"};
  return *nics_;
}

}  // namespace ringside
