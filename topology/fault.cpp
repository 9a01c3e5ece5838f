#include "topology/fault.hpp"

#include <fmt/core.h>

#include <charconv>

namespace ringside {
namespace {

constexpr double least_efficiency = 1e-6;

/// The host that a name starts with, or host 0 for the names of the fabric.
int host_in(std::string_view name) {
  constexpr std::string_view prefix = "node";
  int host = 0;
  if (name.starts_with(prefix)) std::from_chars(name.data() + prefix.size(), name.data() + name.size(), host);
  return host;
}

LinkId find_link(const Topology& topology, const Setting& name) {
  const LinkId end = static_cast<LinkId>(topology.links().size());
  LinkId fabric = end;
  while (topology.device(topology.link(fabric - 2).from).host == no_host) fabric -= 2;
  const int hosts = fabric / topology.links_per_host();
  const int host = host_in(name.text());
  if (host < 0 || host >= hosts) {
    name.refuse(fmt::format("names node{}, but the cluster has node0 to node{}", host, hosts - 1));
  }
  std::vector<std::string> names;
  for (const auto& [first, last] :
       {std::pair{topology.on_host(host, 0), topology.on_host(host + 1, 0)}, {fabric, end}}) {
    for (LinkId id = first; id < last; id += 2) {
      names.push_back(topology.link_name(id));
      if (names.back() == name.text()) return id;
    }
  }
  const std::vector<std::string_view> known(names.begin(), names.end());
  throw InputError{name.place, fmt::format("unknown link '{}'; {}", name.text(), suggestion(name.text(), known))};
}

}  // namespace

Topology with_faults(const Topology& healthy, const Setting& faults) {
  std::vector<std::pair<LinkId, double>> shares;
  for (const Setting& fault : faults.items()) {
    fault.allow_only({"link", "efficiency"});
    const Setting& efficiency = fault.require("efficiency", "0.5");
    const double share = efficiency.real(0, 1);
    if (share < least_efficiency) {
      efficiency.refuse(
          "marks a dead link, which this version cannot route around; give a share above 0, or leave a "
          "dead NIC out with NCCL_IB_HCA");
    }
    shares.emplace_back(find_link(healthy, fault.require("link", "\"node0/nic0\"")), share);
  }
  return healthy.degraded(shares);
}

}  // namespace ringside
