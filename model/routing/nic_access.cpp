#include "model/routing/nic_access.hpp"

#include <algorithm>

namespace ringside {
namespace {

struct NearestNics {
  PathType distance = PathType::net;
  std::vector<int> nics;

  bool operator==(const NearestNics&) const = default;
};

NearestNics nearest_nics(const HostPaths& paths, int gpu, std::span<const int> nics) {
  NearestNics nearest;
  for (const int nic : nics) {
    const PathType distance = paths.over_pcie(paths.gpu(gpu), paths.nic(nic)).type;
    if (distance < nearest.distance) nearest = {distance, {}};
    if (distance == nearest.distance) nearest.nics.push_back(nic);
  }
  return nearest;
}

/// GPUs with the same nearest NICs divide them, or share them where there are too few.
std::vector<int> own_nics(std::span<const NearestNics> nearest, std::size_t slot) {
  const auto place = std::ranges::count(nearest.first(slot), nearest[slot]);
  const auto rivals = std::max(place + 1, std::ranges::count(nearest, nearest[slot]));
  const std::vector<int>& nics = nearest[slot].nics;
  const auto first = place * std::ssize(nics) / rivals;
  const auto last = std::max(first + 1, (place + 1) * std::ssize(nics) / rivals);
  return {nics.begin() + first, nics.begin() + last};
}

NicLeg outward_leg(const HostPaths& paths, int gpu, const std::vector<int>& nics, PathType gdr_level) {
  NicLeg leg{.nics = nics};
  const double weight = 1.0 / static_cast<double>(nics.size());
  for (const int nic : nics) {
    Path path = paths.over_pcie(paths.gpu(gpu), paths.nic(nic));
    if (path.type > gdr_level) {
      const DeviceId cpu = paths.nearest(DeviceKind::cpu, gpu);
      path = paths.over_pcie(paths.gpu(gpu), cpu).then(paths.over_pcie(cpu, paths.nic(nic)));
      path.type = std::max(path.type, PathType::phb);
      leg.staged = true;
    }
    path.links.push_back(paths.cable(nic));
    for (const LinkId link : path.links) leg.links.push_back({link, weight});
    leg.type = std::max(leg.type, path.type);
  }
  return leg;
}

NicLeg turned_round(NicLeg leg) {
  std::ranges::reverse(leg.links);
  for (LinkShare& share : leg.links) share.link = reversed(share.link);
  return leg;
}

/// PXN: over NVLink into the GPU next to the NIC, which then sends.
std::optional<NicLeg> relayed_leg(const HostPaths& paths, int gpu, int relay, NicLeg leg) {
  const auto hop = paths.over_gpu_links(gpu, relay);
  if (!hop || hop->type != PathType::nvl || leg.type >= PathType::pxn) return std::nullopt;
  for (const LinkId link : hop->links) leg.links.push_back({link});
  leg.type = PathType::pxn;
  return leg;
}

}  // namespace

NicAccess::NicAccess(const HostPaths& paths, std::span<const int> gpus, const TransportRules& rules)
    : sending_(gpus.size()), pxn_for_send_recv_{rules.pxn_for_send_recv} {
  std::vector<NearestNics> nearest;
  nearest.reserve(gpus.size());
  for (const int gpu : gpus) nearest.push_back(nearest_nics(paths, gpu, rules.nics));
  for (std::size_t slot = 0; slot < gpus.size(); ++slot) {
    distances_.push_back(nearest[slot].distance);
    receiving_.push_back(turned_round(outward_leg(paths, gpus[slot], own_nics(nearest, slot), rules.gdr_level)));
  }
  for (std::size_t slot = 0; slot < gpus.size(); ++slot) {
    std::size_t head = slot;
    for (std::size_t other = 0; other < gpus.size(); ++other) {
      const bool shares_nic = std::ranges::count(receiving_[other].nics, receiving_[slot].nics.front()) > 0;
      if (shares_nic && std::pair{distances_[other], other} < std::pair{distances_[head], head}) head = other;
    }
    heads_.push_back(static_cast<int>(head));
  }

  const PathType gdr_level = rules.gdr_for_sending ? rules.gdr_level : PathType::loc;
  const bool pxn = rules.pxn && rules.p2p_level >= PathType::nvl;
  for (std::size_t owner = 0; owner < gpus.size(); ++owner) {
    const std::vector<int>& nics = receiving_[owner].nics;
    const int relay = gpus[heads_[owner]];
    const NicLeg from_relay = outward_leg(paths, relay, nics, gdr_level);
    for (std::size_t from = 0; from < gpus.size(); ++from) {
      NicLeg leg = outward_leg(paths, gpus[from], nics, gdr_level);
      if (pxn && leg.type > from_relay.type) leg = relayed_leg(paths, gpus[from], relay, from_relay).value_or(leg);
      sending_[from].push_back(std::move(leg));
    }
  }
}

const NicLeg& NicAccess::sending(int from, int to, NicChoice choice) const {
  const NicLeg& on_rail = sending_[from][to];
  const bool relays = choice == NicChoice::rail_by_relay && pxn_for_send_recv_ && on_rail.type <= PathType::pxn;
  return choice == NicChoice::rail || relays ? on_rail : sending_[from][from];
}

}  // namespace ringside
