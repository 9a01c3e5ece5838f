#pragma once

// A cluster with its graph and its routes between switches. It is built once, never changes, and serves any number of
// jobs and threads.

#include <memory>
#include <mutex>
#include <optional>

#include "topology/cluster.hpp"
#include "topology/fabric/routes.hpp"

namespace ringside {

class ClusterModel;
using SharedCluster = std::shared_ptr<const ClusterModel>;

class ClusterModel {
 public:
  /// Throws an InputError where the fabric cannot join the hosts, or a fault names no part.
  ClusterModel(ClusterDescription description, Warnings& warnings);
  ClusterModel(const ClusterModel&) = delete;
  ClusterModel& operator=(const ClusterModel&) = delete;
  ~ClusterModel() = default;

  [[nodiscard]] const ClusterDescription& description() const { return description_; }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  /// With the faults applied.
  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const std::vector<LinkFault>& faults() const { return faults_; }

  /// Null without a network.
  [[nodiscard]] const FabricRoutes* routes() const { return routes_ ? &*routes_ : nullptr; }
  [[nodiscard]] bool has_delays() const { return has_delays_; }
  /// No link is dead, and the fabric joins all its switches.
  [[nodiscard]] bool is_intact() const { return is_intact_; }
  /// The models of `other_pcie_layouts`, made when they are first asked for.
  [[nodiscard]] const std::vector<SharedCluster>& other_layouts() const;

 private:
  ClusterDescription description_;
  Cluster cluster_;
  Topology topology_;
  std::vector<LinkFault> faults_;
  std::optional<FabricRoutes> routes_;
  bool has_delays_ = false;
  bool is_intact_ = true;
  mutable std::once_flag layouts_made_;
  mutable std::vector<SharedCluster> other_layouts_;
};

[[nodiscard]] inline SharedCluster model_cluster(ClusterDescription description, Warnings& warnings) {
  return std::make_shared<const ClusterModel>(std::move(description), warnings);
}

}  // namespace ringside
