#pragma once

// Routes inside a host: between a job's GPUs, and from them to the NVSwitch and the NICs. GPUs are given by slot, and
// links by their ids on host 0.

#include <optional>
#include <vector>

#include "model/routing/nic_access.hpp"

namespace ringside {

/// A host's dead GPU links and NICs, by their ids on host 0.
struct HostOutage {
  std::vector<LinkId> gpu_links;  ///< both directions
  std::vector<int> nics;

  auto operator<=>(const HostOutage&) const = default;
};

class HostRoutes {
 public:
  struct LocalPath {
    Transport transport = Transport::network;
    Path path;
  };

  /// The paths avoid the lost GPU links. Requires that a NIC is left, if any is lost.
  HostRoutes(const HostPaths& paths, std::span<const int> gpus, const TransportRules& rules, const HostOutage& loss);

  [[nodiscard]] const LocalPath& local(int from, int to) const { return local_[from * slots_ + to]; }
  [[nodiscard]] bool has_nvswitch() const { return !to_nvswitch_.empty(); }
  /// Whether every GPU still has its own link to the NVSwitch.
  [[nodiscard]] bool can_multicast() const { return can_multicast_; }
  /// A GPU's own link, or else its way through a peer that has one. Empty if none has.
  [[nodiscard]] const std::vector<LinkId>& to_nvswitch(int slot) const { return to_nvswitch_.at(slot); }
  [[nodiscard]] bool has_network() const { return nics_.has_value(); }
  /// Requires `has_network`.
  [[nodiscard]] const NicAccess& nics() const;

 private:
  int slots_;
  std::vector<LocalPath> local_;
  std::vector<std::vector<LinkId>> to_nvswitch_;
  bool can_multicast_ = true;
  std::optional<NicAccess> nics_;
};

}  // namespace ringside
