// sysfs is read directly because hwloc 2.9 gives neither the maximum speed of a link nor the rate and link layer of a
// port. It also reads a copy only through HWLOC_FSROOT, from a folder named sys, and loses the bridges of a copy that
// has no PCI config files.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "importers/node_facts.hpp"
#include "measure/launch/process.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

namespace fs = std::filesystem;
using enum PciPart::Kind;

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream{file}, line);
  return line;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> entries{fs::directory_iterator{folder, absent}, fs::directory_iterator{}};
  std::ranges::sort(entries);
  return entries;
}

/// Returns whether a port is up.
bool read_ports(const fs::path& device, PciPart& part) {
  for (const fs::path& adapter : entries_of(device / "infiniband")) {
    // On XDR, a NIC also has a management device, whose ports carry no data.
    if (adapter.filename().string().starts_with("smi")) continue;
    for (const fs::path& port : entries_of(adapter / "ports")) {
      if (!contains(first_line(port / "state"), "ACTIVE")) continue;
      const std::string rate = first_line(port / "rate");
      part.name = adapter.filename();
      part.rate += gigabytes_per_second(to_number(rate.substr(0, rate.find(' '))).value_or(0) / 8);
      const NetworkKind verbs = first_line(port / "link_layer") == "Ethernet" ? NetworkKind::roce : NetworkKind::ib;
      part.network = network_of("", part) == NetworkKind::efa ? NetworkKind::efa : verbs;
    }
  }
  if (part.network) return true;
  for (const fs::path& interface : entries_of(device / "net")) {
    if (first_line(interface / "operstate") != "up") continue;
    part.name = interface.filename();
    part.rate += gigabytes_per_second(std::max(0.0, to_number(first_line(interface / "speed")).value_or(0)) / 8e3);
    part.network = network_of("", part) == NetworkKind::slingshot ? NetworkKind::slingshot : NetworkKind::tcp;
  }
  return part.network.has_value();
}

/// An idle link lowers its speed but keeps its width.
PciPart part_at(const fs::path& folder) {
  return {.order = folder.filename(),
          .generation = pcie_generation_of(first_line(folder / "max_link_speed")),
          .lanes = to_count(first_line(folder / "current_link_width"), 2 * full_pcie_width).value_or(0),
          .model = pci_model(first_line(folder / "vendor"), first_line(folder / "device"))};
}

/// A device's real path names each bridge above it.
void add_device(const fs::path& device, PciPart part, PciPart& socket) {
  PciPart* parent = &socket;
  fs::path above;
  for (const fs::path& step : device.parent_path()) {
    above /= step;
    if (!first_line(above / "class").starts_with("0x0604")) continue;
    const auto known = std::ranges::find(parent->children, step.string(), &PciPart::order);
    parent = known != parent->children.end() ? &*known : &parent->children.emplace_back(part_at(above));
  }
  parent->children.push_back(std::move(part));
}

NodeFacts read_sysfs(const fs::path& sysfs, ImportNotes& notes) {
  std::map<std::string, PciPart> sockets;
  for (const fs::path& entry : entries_of(sysfs / "bus/pci/devices")) {
    std::error_code broken;
    const fs::path device = fs::canonical(entry, broken);
    PciPart part = part_at(device);
    part.kind = kind_of_class(first_line(device / "class"));
    // A server also has a display controller, for its console.
    const bool is_gpu = part.kind == gpu && (part.model.starts_with("10de:") || part.model.starts_with("1002:"));
    if (is_gpu || (part.kind == nic && !fs::exists(device / "physfn", broken) && read_ports(device, part))) {
      add_device(device, std::move(part),
                 sockets.try_emplace(first_line(device / "numa_node"), PciPart{cpu}).first->second);
    }
  }
  NodeFacts node{sysfs};
  for (auto& [number, socket] : sockets) node.cpus.push_back(std::move(socket));
  const std::string processor = first_line(sysfs / "devices/system/cpu/modalias");
  // The kernel's numbers for makers of x86 CPUs.
  if (contains(processor, "ven0000")) node.cpu = CpuVendor::intel;
  if (contains(processor, "ven0002")) node.cpu = CpuVendor::amd;
  if (contains(processor, "aarch64")) node.cpu = CpuVendor::arm;
  node.settle(notes);
  return node;
}

}  // namespace

NodeFacts inspect_this_machine(const std::string& sysfs, ImportNotes& notes) {
  const bool is_copy = sysfs != "/sys";
  if (is_copy && entries_of(fs::path{sysfs} / "bus/pci/devices").empty())
    throw InputError{{"--sysfs"}, fmt::format("'{}' has no bus/pci/devices; name a copy of /sys", sysfs)};
  NodeFacts node = read_sysfs(sysfs, notes);
  if (is_copy || find_program("nvidia-smi").empty()) return node;
  std::istringstream output{output_of({{"nvidia-smi", "-L"}}) + output_of({{"nvidia-smi", "topo", "-m"}}) + "."};
  const SourceText source = read_source(output, "nvidia-smi");
  auto seen = read_smi_matrix(source);
  if (!seen) {
    notes.push_back("nvidia-smi shows no GPU. It said: " + source.lines.front().text);
    return node;
  }
  // A container sees all of the host's devices in sysfs, and only its own GPUs through the driver.
  if (seen->gpus != node.gpus) return *seen;
  if (!seen->gpu.empty()) node.gpu.clear();
  node.merge(std::move(*seen), notes);
  return node;
}

}  // namespace ringside
