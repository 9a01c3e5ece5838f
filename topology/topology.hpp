#pragma once

// The cluster as a graph of devices and directed links, each with a line rate and a health.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/names.hpp"
#include "core/units.hpp"
#include "topology/host_names.hpp"

namespace ringside {

using DeviceId = std::int32_t;
using LinkId = std::int32_t;

enum class DeviceKind : std::uint8_t {
  gpu,
  nvswitch,
  pcie_switch,
  cpu,
  memory,
  nic,
  rail_switch,  ///< all switches of a non-blocking rail
  leaf_switch,
  spine_switch,
  core_switch,
  plain_switch,  ///< of a fabric without tiers
};
inline constexpr Names<DeviceKind, 11> device_names{
    "device", {"gpu", "nvswitch", "pcie", "cpu", "memory", "nic", "rail", "leaf", "spine", "core", "switch"}};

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
template <class Item>
using PerLinkClass = EnumArray<LinkClass, Item, static_cast<std::size_t>(LinkClass::uplink) + 1>;

[[nodiscard]] constexpr bool joins_gpus(LinkClass link) { return link <= LinkClass::xgmi; }

inline constexpr int no_host = -1;

struct Device {
  DeviceKind kind = DeviceKind::gpu;
  int host = no_host;
  int index = 0;  ///< among its kind on the host, or in the fabric

  /// "gpu0", without its host.
  [[nodiscard]] std::string short_name() const;
};

/// One direction of a connection.
struct Link {
  DeviceId from = 0;
  DeviceId to = 0;
  LinkClass link_class = LinkClass::pcie;
  bool is_trunk = false;
  std::int32_t lane = -1;  ///< its number among parallel cables, if there are any
  Bandwidth line_rate;
  double health = 1;  ///< the share of the line rate that a fault leaves
  Seconds delay;      ///< beyond the usual latency of its class

  [[nodiscard]] bool is_dead() const { return health == 0; }
  [[nodiscard]] bool is_faulty() const { return health < 1 || delay > Seconds{}; }
};

/// The two directions of a connection have ids 2k and 2k + 1.
[[nodiscard]] constexpr LinkId reversed(LinkId link) { return link ^ 1; }

/// A link, and the part of a flow that crosses it.
struct LinkShare {
  LinkId link = 0;
  double weight = 1;
};

/// A link that stands for all cables out of one part of a fat tree, over which adaptive routing balances its load.
/// The cables are the connections just before it.
struct Trunk {
  LinkId link = 0;
  int cables = 1;

  [[nodiscard]] LinkId cable(int index) const { return link - 2 * (cables - index); }
};

/// What is done to both directions of a link.
struct LinkDamage {
  LinkId link = 0;
  double health = 1;
  Seconds delay;
};

/// The switches of a network and the links between them, with ids that start at 0, unlike in the Topology.
struct Wiring {
  std::vector<Device> switches;
  std::vector<Link> links;
  std::vector<Trunk> trunks;
  std::map<DeviceId, std::string> switch_names;  ///< where kind and index do not give them
  std::map<LinkId, std::string> trunk_names;

  /// Adds both directions, and returns the first.
  LinkId connect(DeviceId lower, DeviceId upper, Bandwidth line_rate, int lane = -1);
  /// Adds a trunk that stands for the last `cables` connections.
  LinkId bundle(int cables, std::string name);
};

/// An immutable graph of devices and directed links; copies share it. The network's switches are the first devices.
/// Hosts are alike and their links come first, host by host, so a route found on host 0 holds on any other (see
/// `on_host`).
class Topology {
 public:
  class Builder;

  [[nodiscard]] std::span<const Device> devices() const { return devices_; }
  [[nodiscard]] std::span<const Link> links() const { return links_; }
  [[nodiscard]] const Device& device(DeviceId id) const { return devices_[id]; }
  [[nodiscard]] const Link& link(LinkId id) const { return links_[id]; }

  [[nodiscard]] int hosts() const { return first_fabric_link_ / links_per_host_; }
  [[nodiscard]] const HostNames& host_names() const { return host_names_; }
  [[nodiscard]] int links_per_host() const { return links_per_host_; }
  /// Where the links of the wiring begin.
  [[nodiscard]] LinkId first_fabric_link() const { return first_fabric_link_; }
  [[nodiscard]] const Wiring& wiring() const;
  /// The link of `host` that corresponds to one of host 0's.
  [[nodiscard]] LinkId on_host(int host, LinkId link_of_first_host) const {
    return host * links_per_host_ + link_of_first_host;
  }
  /// Host 0's devices of a kind, in order.
  [[nodiscard]] std::vector<DeviceId> first_host_devices(DeviceKind kind) const;
  /// Without trunks.
  [[nodiscard]] std::span<const LinkId> links_from(DeviceId device) const;

  /// Breadth-first search over the usable links: for each device reached, the link that reaches it.
  [[nodiscard]] std::map<DeviceId, LinkId> search(DeviceId start, const std::function<bool(LinkId)>& usable) const;

  /// "node3/gpu0", "rail2".
  [[nodiscard]] std::string device_name(DeviceId id) const;
  /// The same for both directions: "node3/nic0" (its cable), "node3/gpu0/pcie", "leaf2-spine0#1", "leaf2/uplinks".
  [[nodiscard]] std::string link_name(LinkId id) const;

  /// One direction of each connection that is slow, late or dead, without trunks.
  [[nodiscard]] const std::vector<LinkId>& faulty_links() const { return faulty_; }
  /// With damaged links, which are copied only if another topology shares them. A trunk has the mean health of its
  /// cables, and the longest delay of the live ones.
  [[nodiscard]] Topology degraded(std::span<const LinkDamage> damages) &&;

 private:
  struct Graph;

  void adopt(std::vector<Link> links);

  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<std::vector<Link>> owned_links_;
  std::span<const Device> devices_;
  std::span<const Link> links_;
  HostNames host_names_;
  std::vector<LinkId> faulty_;
  int links_per_host_ = 0;
  LinkId first_fabric_link_ = 0;
};

class Topology::Builder {
 public:
  Builder(std::shared_ptr<const Wiring> wiring, int hosts);

  DeviceId add(Device device);
  /// Adds both directions. The link is named after `lower`, the end nearer to the edge of the system.
  void connect(DeviceId lower, DeviceId upper, LinkClass link_class, Bandwidth line_rate, Seconds delay = {});
  /// Marks the end of a host's links.
  void end_host();
  [[nodiscard]] Topology finish(HostNames names) &&;

 private:
  std::shared_ptr<const Wiring> wiring_;
  int hosts_;
  std::vector<Device> devices_;
  std::vector<Link> links_;
  int links_per_host_ = 0;
};

}  // namespace ringside
