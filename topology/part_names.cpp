#include "topology/part_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/digits.hpp"

namespace ringside {

PartNames::Index PartNames::index_host(int host) const {
  Index index;
  for (LinkId id = topology_.on_host(host, 0); id < topology_.on_host(host + 1, 0); id += 2) {
    index.links[topology_.link_name(id)] = {id};
    for (const DeviceId end : {topology_.link(id).from, topology_.link(id).to}) {
      if (topology_.device(end).host == host) index.devices[topology_.device_name(end)] = end;
    }
  }
  return index;
}

const PartNames::Index& PartNames::fabric() {
  if (!fabric_.devices.empty()) return fabric_;
  for (DeviceId id = 0; id < topology_.device_count(); ++id) {
    if (topology_.device(id).host != no_host) continue;
    const std::string name = topology_.device_name(id);
    fabric_.devices[name] = id;
    if (topology_.device(id).kind != DeviceKind::rail_switch) continue;
    const LinkId last = topology_.links_from(id).back();
    if (last >= topology_.first_fabric_link()) fabric_.links[name] = {last};
  }
  for (const Trunk& trunk : topology_.wiring().trunks) {
    std::vector<LinkId>& cables = fabric_.links[topology_.wiring().trunk_names.at(trunk.link)];
    for (int index = 0; index < trunk.cables; ++index)
      cables.push_back(topology_.first_fabric_link() + trunk.cable(index));
  }
  return fabric_;
}

/// "a-b" or "b-a" is every cable between two switches, and "a-b#1" one of them.
std::vector<LinkId> PartNames::fabric_links(std::string_view name) const {
  const std::size_t mark = std::min(name.find('#'), name.size());
  const auto lane = number_after("#", name.substr(mark));
  std::vector<LinkId> found;
  if (mark < name.size() && !lane) return found;
  // A switch's own name may hold dashes.
  for (std::size_t dash = name.find('-'); dash < mark; dash = name.find('-', dash + 1)) {
    const auto from = fabric_.devices.find(std::string{name.substr(0, dash)});
    const auto to = fabric_.devices.find(std::string{name.substr(dash + 1, mark - dash - 1)});
    if (from == fabric_.devices.end() || to == fabric_.devices.end()) continue;
    std::ranges::copy_if(topology_.links_from(from->second), std::back_inserter(found), [&](LinkId id) {
      return topology_.link(id).to == to->second && (!lane || *lane == std::max(0, topology_.link(id).lane));
    });
  }
  return found;
}

NamedPart PartNames::whole_host(int host) const {
  NamedPart part{.is_device = true};
  for (LinkId id = topology_.on_host(host, 0); id < topology_.on_host(host + 1, 0); id += 2) {
    part.links.push_back(id);
    if (topology_.device(topology_.link(id).to).host != host) part.transit_links.push_back(id);
  }
  return part;
}

NamedPart PartNames::device(DeviceId id) const {
  const auto links = topology_.links_from(id);
  const DeviceKind kind = topology_.device(id).kind;
  return {{links.begin(), links.end()}, true, {links.begin(), links.end()}, kind == DeviceKind::gpu ? 1 : 2};
}

void PartNames::refuse(const std::string& name, const Index& index, bool as_device, const Place& place) const {
  std::vector<std::string> names;
  names.reserve(index.links.size() + index.devices.size());
  for (const auto& [known, links] : index.links) names.push_back(known);
  for (const auto& [known, id] : index.devices) {
    if (as_device || topology_.device(id).host == no_host) names.push_back(known);
  }
  const std::vector<std::string_view> known(names.begin(), names.end());
  std::string hint = suggestion(name, known);
  if (&index == &fabric_) {
    std::map<DeviceKind, std::pair<DeviceId, DeviceId>> ranges;
    for (const auto& [ignored, id] : index.devices) {
      auto& [first, last] = ranges.try_emplace(topology_.device(id).kind, id, id).first->second;
      first = std::min(first, id);
      last = std::max(last, id);
    }
    hint = "the cluster has " + topology_.host_names().extent(topology_.hosts());
    for (const auto& [kind, range] : ranges)
      hint += fmt::format(", {} to {}", topology_.device_name(range.first), topology_.device_name(range.second));
    hint += ", and links such as " + topology_.link_name(topology_.links_per_host() - 1);
    if (!topology_.wiring().links.empty()) hint += " and " + topology_.link_name(topology_.first_fabric_link());
  }
  throw InputError{place, fmt::format("unknown {} '{}'; {}", as_device ? "device" : "link", name, hint)};
}

NamedPart PartNames::find(const std::string& given, bool as_device, const Place& place) {
  const HostNames& hosts = topology_.host_names();
  const std::size_t slash = std::min(given.find('/'), given.size());
  const auto host = hosts.find(given.substr(0, slash));
  const std::string name = host ? hosts.name(*host) + given.substr(slash) : given;
  if (host && *host >= topology_.hosts()) {
    throw InputError{
        place, fmt::format("there is no {}; the cluster has {}", hosts.name(*host), hosts.extent(topology_.hosts()))};
  }
  if (host && !contains(name, "/")) return whole_host(*host);

  const Index of_host = host ? index_host(*host) : Index{};
  const Index& index = host ? of_host : fabric();
  const auto named_device = index.devices.find(name);
  const auto named_links = index.links.find(name);
  if (named_device != index.devices.end() && (as_device || named_links == index.links.end()))
    return device(named_device->second);
  const std::vector<LinkId> links = named_links != index.links.end() ? named_links->second : fabric_links(name);
  if (links.empty()) refuse(name, index, as_device, place);
  return {links, false, links};
}

}  // namespace ringside
