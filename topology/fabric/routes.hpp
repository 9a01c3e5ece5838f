#pragma once

// Routes between the switches of a fabric, avoiding its dead links. Link ids are those of the Topology. A ClusterModel
// owns this object and its arguments.

#include <memory>

#include "topology/fabric/fabric.hpp"

namespace ringside {

class FabricSearch;

class FabricRoutes {
 public:
  FabricRoutes(const Fabric& fabric, const Topology& topology);

  /// The connected component of a switch, over live cables.
  [[nodiscard]] int part_of(DeviceId device) const { return components_[device]; }

  /// Appends the links between two switches of one component. A hash that meets a dead link is drawn again; any other
  /// route takes the shortest ways round it.
  void route(DeviceId from, DeviceId to, PathHash hash, double weight, std::vector<LinkShare>& links) const;
  /// Adds what the unhashed routes of all pairs put on each link. Here `links` is indexed as in the Wiring.
  void load(const AllPairsDemand& demand, std::span<double> links) const;

 private:
  /// Returns whether all of its links are live.
  bool add_usual_route(DeviceId from, DeviceId to, PathHash hash, double weight, std::vector<LinkShare>& links) const;
  [[nodiscard]] bool has_detour(LinkId dead) const;

  const Fabric& fabric_;
  const Topology& topology_;
  std::vector<int> components_;
  std::shared_ptr<const FabricSearch> search_;  ///< where the fabric needs one, or has dead links
};

}  // namespace ringside
