#include "config/host_wiring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/digits.hpp"

namespace ringside {
namespace {

/// The limit on devices of each kind in one host.
constexpr int most_parts = 256;

using Slots = std::vector<std::optional<PcieSlot>>;

std::optional<int> index_of(std::string_view kind, std::string_view name) {
  const auto index = number_after(kind, name);
  return index && *index < most_parts ? std::optional{static_cast<int>(*index)} : std::nullopt;
}

PcieSlot read_slot(const Setting& entry, const GpuPreset& host) {
  entry.allow_only({"from", "to", "gen", "lanes"});
  const Setting& to = entry.require("to", "\"cpu0\"");
  const auto cpu = index_of("cpu", to.text());
  const auto parent = cpu ? cpu : index_of("pcie", to.text());
  if (!parent) to.refuse(fmt::format(R"(is '{}'; name a CPU or a PCIe switch, such as "cpu0" or "pcie0")", to.text()));
  const Setting* generation = entry.find("gen");
  const Setting* lanes = entry.find("lanes");
  return {cpu.has_value(), *parent,
          pcie_line_rate(generation != nullptr ? generation->integer(1, newest_pcie_gen) : host.pcie_gen,
                         lanes != nullptr ? lanes->integer(1, 2 * full_pcie_width) : full_pcie_width)};
}

void plug(const std::string& name, PcieSlot slot, const Setting& entry, std::map<std::string_view, Slots>& kinds) {
  for (auto& [kind, slots] : kinds) {
    const auto index = index_of(kind, name);
    if (!index) continue;
    slots.resize(std::max<std::size_t>(slots.size(), *index + 1));
    if (slots[*index]) entry.refuse(fmt::format("plugs in {} a second time; give each part one link", name));
    slots[*index] = slot;
    return;
  }
  entry.refuse(
      fmt::format(R"(names '{}'; name GPUs, NICs or PCIe switches, such as "gpu[0-1],nic0" or "pcie0")", name));
}

std::vector<PcieSlot> complete(const Slots& slots, std::string_view kind, std::size_t switches, const Setting& list) {
  std::vector<PcieSlot> all;
  for (const auto& slot : slots) {
    if (!slot) list.refuse(fmt::format("leaves {}{} unplugged; give it a link", kind, all.size()));
    if (!slot->on_cpu && std::cmp_greater_equal(slot->parent, switches))
      list.refuse(fmt::format("leaves pcie{} unplugged; give it a link", slot->parent));
    all.push_back(*slot);
  }
  return all;
}

int gpu_named(const std::string& name, const GpuPreset& host, const Setting& entry) {
  const auto index = index_of("gpu", name);
  if (!index || *index >= host.gpus_per_node)
    entry.refuse(fmt::format("names '{}', but a node has gpu0 to gpu{}", name, host.gpus_per_node - 1));
  return *index;
}

void add_bonds(const Setting& entry, const GpuPreset& host, std::map<std::pair<int, int>, GpuBond>& bonds) {
  entry.allow_only({"from", "to", "count"});
  const int links = entry.require("count", "2").integer(1, most_parts);
  for (const std::string& to : names_in(entry.require("to", R"("gpu1", or "nvswitch")").names(), most_parts)) {
    if ((to == "nvswitch") != (host.intra == GpuInterconnect::nvswitch))
      entry.refuse(fmt::format(R"(leads to {}, and intra is "{}"; change one of them)", to, intra_names[host.intra]));
    const int peer = to == "nvswitch" ? most_parts : gpu_named(to, host, entry);
    for (const std::string& from : names_in(entry.require("from", "\"gpu0\"").names(), most_parts)) {
      const int own = gpu_named(from, host, entry);
      const auto [low, high] = std::minmax(own, peer);
      if (low != high) bonds[{low, high}] = {low, high == most_parts ? std::nullopt : std::optional{high}, links};
    }
  }
}

}  // namespace

PcieTree read_pcie_tree(const Setting& list, const GpuPreset& host) {
  std::map<std::string_view, Slots> kinds{{"gpu", {}}, {"nic", {}}, {"pcie", {}}};
  PcieTree tree;
  for (const Setting& entry : list.items()) {
    const PcieSlot slot = read_slot(entry, host);
    if (slot.on_cpu) tree.cpus = std::max(tree.cpus, slot.parent + 1);
    for (const std::string& name : names_in(entry.require("from", "\"gpu0\"").names(), most_parts))
      plug(name, slot, entry, kinds);
  }
  const std::size_t switches = kinds["pcie"].size();
  tree.gpus = complete(kinds["gpu"], "gpu", switches, list);
  tree.nics = complete(kinds["nic"], "nic", switches, list);
  tree.switches = complete(kinds["pcie"], "pcie", switches, list);
  if (std::ssize(tree.gpus) != host.gpus_per_node) {
    list.refuse(fmt::format("has {}, and gpus_per_node is {}; make them agree, or use fewer through job.ranks_per_node",
                            counted(std::ssize(tree.gpus), "GPU"), host.gpus_per_node));
  }
  for (PcieSlot slot : tree.switches) {
    for (std::size_t steps = 0; !slot.on_cpu; slot = tree.switches[slot.parent]) {
      if (++steps > switches)
        list.refuse(fmt::format("has a loop through pcie{}; every switch must lead up to a CPU", slot.parent));
    }
  }
  return tree;
}

std::vector<GpuBond> read_gpu_bonds(const Setting& list, const GpuPreset& host) {
  if (host.intra == GpuInterconnect::pcie) list.refuse(R"(lists links, and intra is "pcie"; change one of them)");
  std::map<std::pair<int, int>, GpuBond> bonds;
  for (const Setting& entry : list.items()) add_bonds(entry, host, bonds);
  if (bonds.empty() || (host.intra == GpuInterconnect::nvswitch && std::ssize(bonds) != host.gpus_per_node))
    list.refuse("leaves out a GPU; list it, and give links that are down as a [[fault]]");
  std::vector<GpuBond> all;
  all.reserve(bonds.size());
  for (const auto& [ends, bond] : bonds) all.push_back(bond);
  return all;
}

}  // namespace ringside
