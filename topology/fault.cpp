#include "topology/fault.hpp"

#include <fmt/core.h>

#include <set>

#include "core/name_ranges.hpp"
#include "topology/cluster.hpp"
#include "topology/part_names.hpp"

namespace ringside {
namespace {

constexpr double least_live_efficiency = 1e-6;

void read_effects(const Setting& table, LinkFault& fault) {
  const Setting* latency = table.find("latency");
  if (latency != nullptr) fault.latency = read_delay(*latency);
  if (latency != nullptr && table.find("efficiency") == nullptr) return;
  const Setting& efficiency = table.require("efficiency", "0.5 (0 is dead), or latency = \"10 us\"");
  fault.efficiency = efficiency.real(0, 1);
  if (fault.efficiency > 0 && fault.efficiency < least_live_efficiency)
    efficiency.refuse(fmt::format("is too small; give 0 for a dead part, or at least {:g}", least_live_efficiency));
}

LinkFault read_fault(const Setting& table, const Topology& topology, PartNames& names) {
  table.allow_only({"link", "device", "efficiency", "latency"});
  const Setting* device = table.find("device");
  if (device != nullptr && table.find("link") != nullptr)
    device->refuse("stands beside link; give each a [[fault]] of its own");
  const Setting& target = device != nullptr ? *device : table.require("link", "\"node0/nic0\"");
  LinkFault fault{.name = target.text(), .place = target.place};
  read_effects(table, fault);

  // A link between two of the named devices is slowed once.
  std::set<LinkId> slowed;
  bool names_absent_host = false;
  for (const std::string& pattern : list_entries(target.text())) {
    for (const std::string& name : expand_ranges(pattern, most_gpus, target.place)) {
      const int host = topology.host_names().find(name.substr(0, name.find('/'))).value_or(0);
      // A cluster that is cut down to its first hosts keeps its list of faults.
      names_absent_host = host >= topology.hosts() && host < topology.host_names().given();
      if (names_absent_host) continue;
      const NamedPart part = names.find(name, device != nullptr, target.place);
      for (const LinkId link : part.links) slowed.insert(std::min(link, reversed(link)));
      if (fault.latency == Seconds{}) continue;
      for (const LinkId link : part.gates) fault.damages.push_back({link, 1, fault.latency / part.gates_crossed});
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

std::vector<LinkFault> read_faults(const Topology& topology, const Setting& list) {
  PartNames names{topology};
  std::vector<LinkFault> faults;
  for (const Setting& table : list.items()) faults.push_back(read_fault(table, topology, names));
  std::erase_if(faults, [](const LinkFault& fault) { return fault.damages.empty(); });
  return faults;
}

Topology with_faults(Topology healthy, std::span<const LinkFault> faults) {
  std::vector<Damage> damages;
  for (const LinkFault& fault : faults) damages.insert(damages.end(), fault.damages.begin(), fault.damages.end());
  return damages.empty() ? std::move(healthy) : std::move(healthy).degraded(damages);
}

}  // namespace ringside
