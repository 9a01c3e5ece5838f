#include "model/cluster_model.hpp"

#include "topology/cluster_graph.hpp"

namespace ringside {

ClusterModel::ClusterModel(ClusterDescription description, Warnings& warnings)
    : description_{std::move(description)},
      cluster_{build_cluster(description_, warnings)},
      topology_{build_topology(cluster_)} {
  if (!description_.faults.empty()) {
    faults_ = find_faults(topology_, description_.faults);
    topology_ = with_faults(std::move(topology_), faults_);
  }
  for (const LinkId id : topology_.faulty_links()) {
    has_delays_ = has_delays_ || topology_.link(id).delay > Seconds{};
    is_intact_ = is_intact_ && !topology_.link(id).is_dead();
  }
  if (!cluster_.network) return;
  const Fabric& fabric = *cluster_.network->fabric;
  const FabricRoutes& routes = routes_.emplace(fabric, topology_);
  for (DeviceId id = 0; id < std::ssize(fabric.wiring().switches); ++id)
    is_intact_ = is_intact_ && routes.part_of(id) == routes.part_of(0);
}

const std::vector<SharedCluster>& ClusterModel::other_layouts() const {
  std::call_once(layouts_made_, [&] {
    Warnings heard_before;
    for (ClusterDescription& layout : other_pcie_layouts(description_)) {
      try {
        other_layouts_.push_back(model_cluster(std::move(layout), heard_before));
      } catch (const InputError&) {
        // A fault names a part that this layout lacks.
        continue;
      }
    }
  });
  return other_layouts_;
}

}  // namespace ringside
