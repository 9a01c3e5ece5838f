#pragma once

// The cluster as a graph of devices and directed links, each with a line rate and a health.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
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

/// Where a NIC's cable goes.
struct NicPort {
  DeviceId edge = 0;
  std::optional<Bandwidth> rate;  ///< where it is not the NIC's own
  Seconds delay;
};

/// An immutable graph of devices and directed links; copies share it. The network's switches are the first devices.
/// Hosts are alike and their links come first, host by host, so a route found on host 0 holds on any other (see
/// `on_host`). Only one host is stored, and those that differ from it in a cable or a fault.
class Topology {
 public:
  class Builder;

  [[nodiscard]] DeviceId device_count() const;
  [[nodiscard]] int count_of(DeviceKind kind) const;
  [[nodiscard]] LinkId link_count() const { return first_fabric_link_ + static_cast<LinkId>(fabric_links_->size()); }
  [[nodiscard]] Device device(DeviceId id) const;
  [[nodiscard]] Link link(LinkId id) const {
    return id < first_fabric_link_ ? host_link(id) : (*fabric_links_)[id - first_fabric_link_];
  }
  [[nodiscard]] std::vector<Link> links_of(int host) const;
  /// Whether all of its links have their usual rate, health and delay.
  [[nodiscard]] bool is_plain(int host) const { return own_links_[host] == nullptr; }
  /// The switch that a NIC is plugged into.
  [[nodiscard]] DeviceId edge_of(int host, int nic) const { return edges_[host * cables_per_host_ + nic]; }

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
  [[nodiscard]] std::vector<LinkId> links_from(DeviceId id) const;

  /// Breadth-first search over the usable links: for each device reached, the link that reaches it.
  [[nodiscard]] std::map<DeviceId, LinkId> search(DeviceId start, const std::function<bool(LinkId)>& usable) const;

  /// "node3/gpu0", "rail2".
  [[nodiscard]] std::string device_name(DeviceId id) const;
  /// The same for both directions: "node3/nic0" (its cable), "node3/gpu0/pcie", "leaf2-spine0#1", "leaf2/uplinks".
  [[nodiscard]] std::string link_name(LinkId id) const;

  /// One direction of each connection that is slow, late or dead, without trunks.
  [[nodiscard]] const std::vector<LinkId>& faulty_links() const { return faulty_; }
  /// With damaged links. A trunk has the mean health of its cables, and the longest delay of the live ones.
  [[nodiscard]] Topology degraded(std::span<const LinkDamage> damages) &&;

 private:
  struct Graph;
  using SharedLinks = std::shared_ptr<const std::vector<Link>>;

  [[nodiscard]] Link host_link(LinkId id) const;
  void list_faulty_links();

  std::shared_ptr<const Graph> graph_;
  SharedLinks fabric_links_;
  std::vector<SharedLinks> own_links_;  ///< by host; null for a plain one
  std::span<const DeviceId> edges_;
  int cables_per_host_ = 0;
  HostNames host_names_;
  std::vector<LinkId> faulty_;
  int links_per_host_ = 0;
  LinkId first_fabric_link_ = 0;
};

/// Describes host 0, of which all others are copies.
class Topology::Builder {
 public:
  /// Where NVLink spans hosts, each so many share an NVSwitch.
  Builder(std::shared_ptr<const Wiring> wiring, int hosts_per_domain);

  [[nodiscard]] std::optional<DeviceId> shared_nvswitch() const;
  DeviceId add(DeviceKind kind, int index);
  /// Adds both directions. The link is named after `lower`, the end nearer to the edge of the system.
  void connect(DeviceId lower, DeviceId upper, LinkClass link_class, Bandwidth line_rate);
  /// Cables come last, in the order of their NICs.
  void add_cable(DeviceId nic, Bandwidth line_rate);
  /// `socket` gets a host and a NIC.
  [[nodiscard]] Topology finish(int hosts, const std::function<NicPort(int, int)>& socket, HostNames names) &&;

 private:
  std::shared_ptr<Graph> graph_;
  int cables_ = 0;
};

}  // namespace ringside
