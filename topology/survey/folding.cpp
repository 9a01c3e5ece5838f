#include "topology/survey/folding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/name_ranges.hpp"

namespace ringside {
namespace {

/// The far end and the usable rate of each link.
using Signature = std::vector<std::pair<std::int64_t, double>>;

Bandwidth usable(const Link& link) { return link.line_rate * link.health; }

std::size_t fold_for(Signature signature, int member, int tier, std::map<Signature, std::size_t>& known,
                     FoldedFabric& fabric) {
  const auto [entry, is_new] = known.try_emplace(std::move(signature), fabric.folds.size());
  if (is_new) fabric.folds.push_back({.tier = tier});
  fabric.folds[entry->second].members.push_back(member);
  return entry->second;
}

std::vector<std::size_t> fold_hosts(const Topology& topology, FoldedFabric& fabric) {
  std::map<Signature, std::size_t> known;
  std::vector<std::size_t> folds;
  for (int host = 0; host < topology.hosts(); ++host) {
    Signature signature;
    for (LinkId id = topology.on_host(host, 0); id < topology.on_host(host + 1, 0); id += 2) {
      const Link& link = topology.link(id);
      if (link.link_class == LinkClass::network) signature.emplace_back(link.to, usable(link).value());
      if (link.is_faulty()) signature.emplace_back(-1 - (id - topology.on_host(host, 0)), link.health);
    }
    folds.push_back(fold_for(std::move(signature), host, 0, known, fabric));
  }
  return folds;
}

}  // namespace

std::vector<int> switch_tiers(const Topology& topology) {
  std::vector<int> tiers(topology.wiring().switches.size());
  std::vector<DeviceId> order;
  for (DeviceId id = 0; id < std::ssize(tiers); ++id) {
    if (std::ranges::none_of(topology.links_from(id), [&](LinkId link) { return link < topology.first_fabric_link(); }))
      continue;
    tiers[id] = 1;
    order.push_back(id);
  }
  for (std::size_t done = 0; done < order.size(); ++done) {
    for (const LinkId link : topology.links_from(order[done])) {
      const DeviceId next = topology.link(link).to;
      if (next >= std::ssize(tiers) || tiers[next] > 0) continue;
      tiers[next] = tiers[order[done]] + 1;
      order.push_back(next);
    }
  }
  return tiers;
}

FoldedFabric fold_fabric(const Topology& topology) {
  FoldedFabric fabric;
  const std::vector<std::size_t> of_host = fold_hosts(topology, fabric);
  const std::vector<int> tiers = switch_tiers(topology);
  std::vector<std::size_t> of_switch;
  std::map<Signature, std::size_t> known;
  for (DeviceId id = 0; id < std::ssize(tiers); ++id) {
    Signature signature;
    for (const LinkId each : topology.links_from(id)) {
      const Link& link = topology.link(each);
      const int host = topology.device(link.to).host;
      signature.emplace_back(host == no_host ? link.to : -1 - static_cast<std::int64_t>(of_host[host]),
                             usable(link).value());
    }
    std::ranges::sort(signature);
    of_switch.push_back(fold_for(std::move(signature), id, std::max(1, tiers[id]), known, fabric));
  }
  for (Fold& fold : fabric.folds) {
    std::vector<std::string> names;
    names.reserve(fold.members.size());
    for (const int member : fold.members)
      names.push_back(fold.tier == 0 ? topology.host_names().name(member) : topology.device_name(member));
    fold.name = brief_ranges(names);
  }
  const auto fold_of = [&](DeviceId id) {
    const int host = topology.device(id).host;
    const std::size_t fold = host == no_host ? of_switch[id] : of_host[host];
    return std::pair{fabric.folds[fold].tier, fold};
  };
  std::map<std::tuple<std::size_t, std::size_t, Bandwidth>, int> counts;
  for (LinkId id = 0; id < topology.link_count(); id += 2) {
    const Link& link = topology.link(id);
    if (link.link_class < LinkClass::network || link.is_trunk) continue;
    const auto [lower, upper] = std::minmax({fold_of(link.from), fold_of(link.to)});
    ++counts[{lower.second, upper.second, usable(link)}];
  }
  for (const auto& [kind, count] : counts)
    fabric.cables.push_back({std::get<0>(kind), std::get<1>(kind), std::get<2>(kind), count});
  return fabric;
}

std::string in_bits(Bandwidth rate) {
  const double gigabits = 8 * in_gigabytes_per_second(rate);
  return gigabits < 1e4 ? fmt::format("{:.4g} Gb/s", gigabits) : fmt::format("{:.5g} Tb/s", gigabits / 1e3);
}

std::string in_bytes(Bandwidth rate) {
  const double gigabytes = in_gigabytes_per_second(rate);
  return gigabytes < 100 ? fmt::format("{:.3g} GB/s", gigabytes) : fmt::format("{:.0f} GB/s", gigabytes);
}

}  // namespace ringside
