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

/// Over all of some NICs, each reached directly or through whichever of the `relays` is better placed.
NicLeg spread_leg(const HostPaths& paths, std::span<const int> relays, int gpu, const std::vector<int>& nics,
                  const TransportRules& rules) {
  NicLeg whole{.nics = nics};
  for (const int nic : nics) {
    NicLeg best = outward_leg(paths, gpu, {nic}, rules.gdr_level);
    for (const int relay : rules.p2p_level >= PathType::nvl ? relays : std::span<const int>{}) {
      if (best.type <= PathType::pxn) break;
      best = relayed_leg(paths, gpu, relay, outward_leg(paths, relay, {nic}, rules.gdr_level)).value_or(best);
    }
    for (const auto& [link, weight] : best.links)
      whole.links.push_back({link, weight / static_cast<double>(nics.size())});
    whole.type = std::max(whole.type, best.type);
    whole.staged = whole.staged || best.staged;
  }
  return whole;
}

}  // namespace

NicAccess::NicAccess(const HostPaths& paths, std::span<const int> gpus, const TransportRules& rules,
                     std::span<const int> lost)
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
  if (!lost.empty()) fail_over(paths, gpus, rules, lost);
}

void NicAccess::fail_over(const HostPaths& paths, std::span<const int> gpus, const TransportRules& rules,
                          std::span<const int> lost) {
  const auto is_lost = [&](int nic) { return std::ranges::count(lost, nic) > 0; };
  std::vector<int> live;
  std::ranges::remove_copy_if(rules.nics, std::back_inserter(live), is_lost);
  for (std::size_t slot = 0; slot < gpus.size(); ++slot) {
    const NicLeg spare = spread_leg(paths, gpus, gpus[slot], live, rules);
    if (std::ranges::any_of(receiving_[slot].nics, is_lost)) receiving_[slot] = turned_round(spare);
    for (NicLeg& leg : sending_[slot]) {
      if (std::ranges::any_of(leg.nics, is_lost)) leg = spare;
    }
  }
}

const NicLeg& NicAccess::sending(int from, int to, NicChoice choice) const {
  const NicLeg& on_rail = sending_[from][to];
  const bool relays = choice == NicChoice::rail_by_relay && pxn_for_send_recv_ && on_rail.type <= PathType::pxn;
  return choice == NicChoice::rail || relays ? on_rail : sending_[from][from];
}

}  // namespace ringside
