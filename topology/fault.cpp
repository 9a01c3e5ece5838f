#include "topology/fault.hpp"

#include <fmt/core.h>

#include <set>

#include "core/name_ranges.hpp"
#include "topology/cluster.hpp"
#include "topology/part_names.hpp"

namespace ringside {
namespace {

LinkFault find_fault(const FaultDescription& given, const Topology& topology, PartNames& names) {
  const auto& [patterns, target] = given.target;
  LinkFault fault{patterns, target.place, given.efficiency, given.latency};

  // A link between two of the named devices is slowed once.
  std::set<LinkId> slowed;
  bool names_absent_host = false;
  for (const std::string& pattern : list_entries(patterns)) {
    for (const std::string& name : expand_ranges(pattern, most_gpus, target.place)) {
      const int host = topology.host_names().find(name.substr(0, name.find('/'))).value_or(0);
      // A cluster that is cut down to its first hosts keeps its list of faults.
      names_absent_host = host >= topology.hosts() && host < topology.host_names().given();
      if (names_absent_host) continue;
      const NamedPart part = names.find(name, given.is_device, target.place);
      for (const LinkId link : part.links) slowed.insert(std::min(link, reversed(link)));
      if (fault.latency == Seconds{}) continue;
      for (const LinkId link : part.transit_links)
        fault.damages.push_back({link, 1, fault.latency / part.links_per_transit});
    }
  }
  if (slowed.empty() && !names_absent_host) target.refuse("names nothing; give a name such as \"node0/nic0\"");
  for (const LinkId link : slowed) fault.damages.push_back({link, fault.efficiency});
  return fault;
}

}  // namespace

std::string LinkFault::text() const {
  if (efficiency == 0) return name + " dead";
  std::string words = name;
  if (efficiency < 1 || latency == Seconds{}) words += fmt::format(" at {:g}%", 100 * efficiency);
  if (latency > Seconds{}) words += fmt::format(" with {:g} us more latency", in_microseconds(latency));
  return words;
}

std::vector<LinkFault> find_faults(const Topology& topology, std::span<const FaultDescription> list) {
  PartNames names{topology};
  std::vector<LinkFault> faults;
  for (const FaultDescription& given : list) faults.push_back(find_fault(given, topology, names));
  std::erase_if(faults, [](const LinkFault& fault) { return fault.damages.empty(); });
  return faults;
}

Topology with_faults(Topology healthy, std::span<const LinkFault> faults) {
  std::vector<LinkDamage> damages;
  for (const LinkFault& fault : faults) damages.insert(damages.end(), fault.damages.begin(), fault.damages.end());
  return damages.empty() ? std::move(healthy) : std::move(healthy).degraded(damages);
}

}  // namespace ringside
