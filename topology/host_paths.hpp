#pragma once

// Shortest paths inside a host, and their NCCL path types (NVL, PIX, PHB and so on).

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "topology/topology.hpp"

namespace ringside {

/// NCCL's classes of path, best first.
enum class PathType : std::uint8_t { loc, nvl, nvb, c2c, pix, pxb, p2c, pxn, phb, sys, net };
inline constexpr Names<PathType, 11> path_type_names{
    "path type", {"LOC", "NVL", "NVB", "C2C", "PIX", "PXB", "P2C", "PXN", "PHB", "SYS", "NET"}};

/// Links of host 0; Topology::on_host moves them to another.
struct Path {
  std::vector<LinkId> links;
  PathType type = PathType::loc;

  /// Continues along another path, taking the worse of the two types.
  Path& then(const Path& next);
};

[[nodiscard]] PathType path_type_of(const Topology& topology, std::span<const LinkId> links);

/// The shortest paths inside a host, searched once for the whole cluster. GPUs and NICs are given by index.
class HostPaths {
 public:
  /// With `ranks_on` set to CPUs, as for MPI, read CPU for GPU throughout. Paths between GPUs avoid the
  /// `dead` NVLinks.
  explicit HostPaths(const Topology& topology, DeviceKind ranks_on = DeviceKind::gpu,
                     std::span<const LinkId> dead = {});

  [[nodiscard]] DeviceId gpu(int index) const { return gpus_.at(index); }
  [[nodiscard]] DeviceId nic(int index) const { return nics_.at(index); }

  /// Over NVLink or xGMI: directly, through the switch, or relayed by one other GPU.
  [[nodiscard]] std::optional<Path> over_gpu_links(int from, int to) const;
  /// Over PCIe, C2C and the links between CPUs. One end must be a GPU or a NIC.
  [[nodiscard]] Path over_pcie(DeviceId from, DeviceId to) const;
  /// The CPU or the memory closest to a GPU.
  [[nodiscard]] DeviceId nearest(DeviceKind kind, int gpu_index) const;

  /// A GPU's link to its NVSwitch, if it has one, dead or not.
  [[nodiscard]] std::optional<LinkId> switch_link(int gpu_index) const;
  /// From a NIC to its switch.
  [[nodiscard]] LinkId cable(int nic_index) const;

 private:
  using SearchTree = std::map<DeviceId, LinkId>;

  [[nodiscard]] std::optional<LinkId> link_to(DeviceId from, DeviceKind kind) const;
  [[nodiscard]] std::vector<LinkId> trace_back(const SearchTree& arrivals, DeviceId to) const;

  const Topology& topology_;
  std::vector<DeviceId> gpus_;
  std::vector<DeviceId> nics_;
  std::vector<SearchTree> gpu_link_trees_;
  std::map<DeviceId, SearchTree> pcie_trees_;
  std::vector<LinkId> cables_;
};

}  // namespace ringside
