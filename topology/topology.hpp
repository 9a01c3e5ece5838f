#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/names.hpp"
#include "core/units.hpp"

namespace ringside {

using DeviceId = std::int32_t;
using LinkId = std::int32_t;

enum class DeviceKind : std::uint8_t { gpu, nvswitch, pcie_switch, cpu, memory, nic, leaf_switch, spine_switch };
inline constexpr Names<DeviceKind, 8> device_names{
    "device", {"gpu", "nvswitch", "pcie", "cpu", "memory", "nic", "rail", "spine"}};

enum class LinkClass : std::uint8_t {
  nvswitch,  ///< all of a GPU's NVLinks, to the switch
  nvlink,    ///< GPU to GPU
  xgmi,
  c2c,        ///< GPU to Grace CPU
  pcie,       ///< below a PCIe switch
  pcie_root,  ///< to a CPU's root complex
  socket,     ///< between CPUs
  memory,     ///< a CPU's path to the host buffers that GPUs share
  network,    ///< a NIC's cable
  uplink,     ///< between switches
};

[[nodiscard]] constexpr bool joins_gpus(LinkClass link) { return link <= LinkClass::xgmi; }

inline constexpr int no_host = -1;

struct Device {
  DeviceKind kind = DeviceKind::gpu;
  int host = no_host;
  int index = 0;  ///< among its kind on the host, or in the fabric
};

/// One direction of a connection.
struct Link {
  DeviceId from = 0;
  DeviceId to = 0;
  LinkClass link_class = LinkClass::pcie;
  Bandwidth line_rate;
  double health = 1;  ///< the share of the line rate that a fault leaves
};

/// The two directions of a connection are neighbours.
[[nodiscard]] constexpr LinkId reversed(LinkId link) { return link ^ 1; }

/// An immutable graph of devices and directed links. Hosts are alike and their links come first, host by host, so a
/// route found on host 0 holds on any other (see `on_host`).
class Topology {
 public:
  class Builder;

  [[nodiscard]] std::span<const Device> devices() const { return devices_; }
  [[nodiscard]] std::span<const Link> links() const { return links_; }
  [[nodiscard]] const Device& device(DeviceId id) const { return devices_[id]; }
  [[nodiscard]] const Link& link(LinkId id) const { return links_[id]; }

  [[nodiscard]] int links_per_host() const { return links_per_host_; }
  /// The twin of one of host 0's links.
  [[nodiscard]] LinkId on_host(int host, LinkId link_of_first_host) const {
    return host * links_per_host_ + link_of_first_host;
  }
  /// Host 0's devices of a kind, in order.
  [[nodiscard]] std::vector<DeviceId> first_host_devices(DeviceKind kind) const;
  [[nodiscard]] std::vector<LinkId> links_from(DeviceId device) const;

  /// Breadth-first search over the usable links: for each device reached, the link that reaches it.
  [[nodiscard]] std::map<DeviceId, LinkId> search(DeviceId start, const std::function<bool(LinkId)>& usable) const;

  /// "node3/gpu0", "rail2".
  [[nodiscard]] std::string device_name(DeviceId id) const;
  /// The same for both directions: "node3/nic0" (its cable), "node3/gpu0/pcie", "node3/gpu0-gpu1".
  [[nodiscard]] std::string link_name(LinkId id) const;

  /// One direction of each connection that a fault slows.
  [[nodiscard]] std::vector<LinkId> faulty_links() const;
  /// A copy in which both directions of some links keep only a share of their rate.
  [[nodiscard]] Topology degraded(std::span<const std::pair<LinkId, double>> shares) const;

 private:
  struct Graph;

  std::vector<Device> devices_;
  std::vector<Link> links_;
  int links_per_host_ = 0;
  std::shared_ptr<const Graph> graph_;
};

class Topology::Builder {
 public:
  DeviceId add(Device device);
  /// Adds both directions. The link is named after `lower`, the end nearer to the edge of the system.
  void connect(DeviceId lower, DeviceId upper, LinkClass link_class, Bandwidth line_rate);
  /// Marks the end of a host's links.
  void end_host();
  [[nodiscard]] Topology finish() &&;

 private:
  Topology topology_;
};

}  // namespace ringside
