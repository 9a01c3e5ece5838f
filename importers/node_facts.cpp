#include "importers/node_facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "config/toml.hpp"
#include "core/commonest.hpp"
#include "core/name_ranges.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

using enum PciPart::Kind;

constexpr std::string_view devices_text =
#include "importers/devices.toml.inc"
    ;

void collect(const std::vector<PciPart>& parts, PciPart::Kind kind, std::vector<const PciPart*>& found) {
  for (const PciPart& part : parts) {
    if (part.kind == kind) found.push_back(&part);
    collect(part.children, kind, found);
  }
}

void prune(std::vector<PciPart>& parts, const std::function<bool(const PciPart&)>& is_unwanted) {
  for (PciPart& part : parts) prune(part.children, is_unwanted);
  std::erase_if(parts, [&](const PciPart& part) {
    return part.kind == nic ? is_unwanted(part) : part.kind != gpu && part.children.empty();
  });
}

double rate_of(const PciPart& part) {
  return part.generation == 0 ? HUGE_VAL
                              : pcie_line_rate(part.generation, part.lanes > 0 ? part.lanes : full_pcie_width).value();
}

/// A bridge with one child becomes that child, with the slower of the two links.
void merge_bridges(PciPart& part) {
  std::ranges::for_each(part.children, merge_bridges);
  if (part.kind != bridge || part.children.size() != 1) return;
  PciPart child = std::move(part.children.front());
  if (rate_of(part) < rate_of(child)) {
    child.generation = part.generation;
    child.lanes = part.lanes;
  }
  part = std::move(child);
}

/// Of NICs that differ, the sort with the most bandwidth, and RDMA before any other.
void keep_main_nics(NodeFacts& node, ImportNotes& notes) {
  using Sort = std::pair<std::optional<NetworkKind>, std::string>;
  std::map<Sort, std::tuple<bool, Bandwidth, int, bool>> merits;
  for (const PciPart* each : node.parts(nic)) {
    auto& [is_rdma, total, count, is_infiniband] = merits[{each->network, each->model}];
    is_rdma = each->network != NetworkKind::tcp;
    is_infiniband = each->network == NetworkKind::ib;
    total += each->rate;
    ++count;
  }
  const auto best = std::ranges::max_element(merits, {}, [](const auto& entry) { return entry.second; });
  std::vector<std::string> others;
  node.drop_nics([&](const PciPart& each) {
    const bool is_other = Sort{each.network, each.model} != best->first;
    if (is_other) others.push_back(each.name.empty() ? each.order : each.name);
    return is_other;
  });
  if (!others.empty()) {
    notes.push_back(
        fmt::format("{}: NICs of another sort than the main ones are left out: {}.", node.source, abridged(others)));
  }
}

}  // namespace

std::vector<const PciPart*> NodeFacts::parts(PciPart::Kind kind) const {
  std::vector<const PciPart*> found;
  collect(cpus, kind, found);
  std::ranges::stable_sort(found, {}, &PciPart::order);
  return found;
}

void NodeFacts::drop_nics(const std::function<bool(const PciPart&)>& is_unwanted) { prune(cpus, is_unwanted); }

void NodeFacts::settle(ImportNotes& notes) {
  keep_main_nics(*this, notes);
  std::ranges::for_each(cpus, merge_bridges);
  const std::vector<const PciPart*> all = parts(PciPart::Kind::gpu);
  gpus = static_cast<int>(all.size());
  if (all.empty()) return;
  const std::string model = commonest(all, &PciPart::model);
  if (std::ranges::count(all, model, &PciPart::model) != gpus)
    notes.push_back(fmt::format("{}: the GPUs are not all alike, and all are taken to be like most.", source));
  static const Setting devices = parse_toml(devices_text, "devices.toml");
  if (const Setting* name = devices.require("names", "").find(model)) {
    gpu = name->text();
    gpu_source = source + ", by its PCI device number";
  }
}

void NodeFacts::merge(NodeFacts other, ImportNotes& notes) {
  const auto merit = [](const NodeFacts& node) {
    return std::tuple{node.gpus, node.shows_pcie, !node.parts(nic).empty(), !node.tree_is_inferred};
  };
  if (merit(other) > merit(*this)) std::swap(*this, other);
  if (gpu.empty()) std::tie(gpu, gpu_source) = std::tie(other.gpu, other.gpu_source);
  if (!cpu) cpu = other.cpu;
  if (other.gpus != gpus) {
    notes.push_back(fmt::format("{} has {} and {} has {}, so the wiring is that of the first.", source,
                                counted(gpus, "GPU"), other.source, other.gpus));
    return;
  }
  lacks_gdr = lacks_gdr || other.lacks_gdr;
  if (links && other.links && links_may_be_switched == other.links_may_be_switched) {
    notes.push_back(
        fmt::format("{} and {} both describe a node. All nodes are taken to be like the first.", source, other.source));
  }
  if (links) return;
  std::tie(links, links_source, links_are_xgmi, links_may_be_switched) =
      std::tie(other.links, other.links_source, other.links_are_xgmi, other.links_may_be_switched);
}

PciPart::Kind kind_of_class(std::string_view pci_class) {
  if (pci_class.starts_with("0x03") || pci_class.starts_with("0x12")) return gpu;
  return pci_class.starts_with("0x02") ? nic : bridge;
}

int pcie_generation_of(std::string_view speed) {
  // GT/s a lane of PCIe 1.0 to 6.0.
  constexpr auto gigatransfers = std::to_array({2.5, 5.0, 8.0, 16.0, 32.0, 64.0});
  const auto index =
      std::ranges::find(gigatransfers, to_number(speed.substr(0, speed.find(' '))).value_or(0)) - gigatransfers.begin();
  return index == std::ssize(gigatransfers) ? 0 : static_cast<int>(index) + 1;
}

std::string pci_model(std::string_view vendor, std::string_view device) {
  if (!vendor.starts_with("0x") || !device.starts_with("0x")) return "";
  return lower_case(fmt::format("{}:{}", vendor.substr(2), device.substr(2)));
}

std::optional<NetworkKind> network_of(std::string_view pci_class, const PciPart& nic) {
  const auto is_named = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return nic.name.starts_with(start); });
  };
  if (nic.model.starts_with("1d0f:efa") || is_named({"rdmap", "efa"})) return NetworkKind::efa;
  if (is_named({"cxi", "hsn"})) return NetworkKind::slingshot;
  if (is_named({"en", "eth", "bond", "em"})) return NetworkKind::tcp;
  if (pci_class.starts_with("0x0207")) return NetworkKind::ib;
  if (is_named({"mlx", "roce", "bnxt_re", "ionic", "irdma"}) || nic.model.starts_with("15b3:"))
    return NetworkKind::roce;
  return std::nullopt;
}

}  // namespace ringside
