#include "topology/network.hpp"

#include <fmt/core.h>

namespace ringside {

void FabricRequest::check_cables(double cables) const {
  if (cables <= most_fabric_cables) return;
  design.origin.refuse(
      fmt::format("needs over {} cables between switches; check its counts and link_rate", most_fabric_cables));
}

void check_switch_name(const std::string& name, const Origin& origin, const HostNames& hosts) {
  if (name.find_first_of("/#") != std::string::npos || hosts.find(name))
    origin.refuse(fmt::format("has '{}'; a switch's name must not be a node's, or hold '/' or '#'", name));
}

std::shared_ptr<const Fabric> build_fabric(const Network& network, const FabricDescription& design, int nodes,
                                           const HostNames& names, Warnings& warnings) {
  const FabricRequest request{design,
                              nodes,
                              network.nics_per_node,
                              network.nic_rate,
                              design.link_rate.value_or(network.nic_rate),
                              network.hashing.has_value(),
                              names};
  if (request.hashed && design.kind == FabricKind::tree) {
    warnings.add(design.origin.place,
                 "a tree does not say how many cables it has, so hashed routes cannot collide on them");
  }
  switch (design.kind) {
    case FabricKind::dragonfly: return build_dragonfly(request);
    case FabricKind::hypercube:
    case FabricKind::torus: return build_torus(request);
    case FabricKind::listed: return build_listed_fabric(request);
    case FabricKind::tree: return build_switch_tree(request);
    default: return build_fat_tree(request, warnings);
  }
}

}  // namespace ringside
