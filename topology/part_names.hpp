#pragma once

// Finds links, devices and whole nodes by name, such as "node3/nic0" or "leaf2-spine0".

#include <string>

#include "topology/topology.hpp"

namespace ringside {

/// What a name stands for.
struct NamedPart {
  std::vector<LinkId> links;  ///< one direction of each
  bool is_device = false;
  /// The links that traffic through the part crosses, and how many of them one traversal crosses.
  std::vector<LinkId> transit_links;
  int links_per_transit = 1;
};

/// The topology must outlive it.
class PartNames {
 public:
  explicit PartNames(const Topology& topology) : topology_{topology} {}

  /// A link and a device may share a name, as a NIC and its cable do; `as_device` settles that. Throws an InputError
  /// that suggests a known name.
  [[nodiscard]] NamedPart find(const std::string& given, bool as_device, const Place& place);

 private:
  struct Index {
    std::map<std::string, std::vector<LinkId>> links;
    std::map<std::string, DeviceId> devices;
  };

  [[nodiscard]] Index index_host(int host) const;
  [[nodiscard]] std::vector<LinkId> fabric_links(std::string_view name) const;
  [[nodiscard]] const Index& fabric();
  [[nodiscard]] NamedPart whole_host(int host) const;
  [[nodiscard]] NamedPart device(DeviceId id) const;
  [[noreturn]] void refuse(const std::string& name, const Index& index, bool as_device, const Place& place) const;

  const Topology& topology_;
  Index fabric_;  ///< its trunks and switches; its cables are found from their ends
};

}  // namespace ringside
