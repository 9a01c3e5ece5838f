#pragma once

// One node's PCIe tree, GPUs, NICs and GPU links, from NCCL's topology XML, `nvidia-smi topo -m` or sysfs.

#include <functional>
#include <map>
#include <optional>

#include "config/setting.hpp"
#include "importers/source.hpp"
#include "topology/hardware.hpp"

namespace ringside {

/// An input limit, well above the 18 NVLinks of an H100.
inline constexpr int most_links_in_bond = 64;

/// A CPU, or a device below one. What its source does not say is 0 or empty.
struct PciPart {
  enum class Kind : std::uint8_t { cpu, bridge, gpu, nic };

  Kind kind = Kind::bridge;
  std::string order;   ///< devices of a kind are numbered by it
  int generation = 0;  ///< with `lanes`, of the link to its parent
  int lanes = 0;
  std::string model;  ///< "10de:2330"
  std::string name;   ///< a NIC's, as are the next two
  std::optional<NetworkKind> network;
  Bandwidth rate;
  std::vector<PciPart> children;
};

/// Stands for the far GPU in a link to an NVSwitch.
inline constexpr int to_nvswitch = -1;
/// How many links join two GPUs, the lower first, or a GPU and `to_nvswitch`.
using GpuLinkCounts = std::map<std::pair<int, int>, int>;

/// What a file says of one node.
struct NodeFacts {
  std::string source;
  int gpus = 0;
  std::string gpu;  ///< its model
  std::string gpu_source;
  std::optional<CpuVendor> cpu;
  std::vector<PciPart> cpus;
  bool shows_pcie = true;  ///< else `cpus` say only which GPUs share one
  bool tree_is_inferred = false;
  std::optional<GpuLinkCounts> links;  ///< empty where the file is silent on them
  std::string links_source;
  bool links_are_xgmi = false;
  bool links_may_be_switched = false;  ///< a pair's count may be that of each GPU to a switch
  bool lacks_gdr = false;
  int hosts_in_domain = 1;

  /// In their order. They last until the tree changes.
  [[nodiscard]] std::vector<const PciPart*> parts(PciPart::Kind kind) const;
  /// Removes these NICs, and then what leads to no device.
  void drop_nics(const std::function<bool(const PciPart&)>& is_unwanted);
  /// For a tree as the hardware lists it: keeps the NICs that NCCL would, merges bridges that only pass a link on, and
  /// counts and names the GPUs.
  void settle(ImportNotes& notes);
  /// Takes from another description of the node what this one lacks.
  void merge(NodeFacts other, ImportNotes& notes);
};

/// The kind of a device of this PCI class, such as "0x030200".
[[nodiscard]] PciPart::Kind kind_of_class(std::string_view pci_class);
/// From "16.0 GT/s PCIe"; 0 where it is unknown.
[[nodiscard]] int pcie_generation_of(std::string_view speed);
/// From "0x10de" and "0x2330".
[[nodiscard]] std::string pci_model(std::string_view vendor, std::string_view device);
/// By a NIC's PCI class, maker and name, as far as they tell.
[[nodiscard]] std::optional<NetworkKind> network_of(std::string_view pci_class, const PciPart& nic);

/// These give nothing for a text of another format.
[[nodiscard]] std::optional<NodeFacts> read_nccl_xml(const SourceText& source, ImportNotes& notes);
[[nodiscard]] std::optional<NodeFacts> read_smi_matrix(const SourceText& source);
/// The model in the output of `nvidia-smi` or `nvidia-smi -L`.
[[nodiscard]] std::string gpu_listed_in(const SourceText& source);

/// By sysfs and, unless that is a copy, nvidia-smi.
[[nodiscard]] NodeFacts inspect_this_machine(const std::string& sysfs, ImportNotes& notes);

}  // namespace ringside
