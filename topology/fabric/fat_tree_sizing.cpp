#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "topology/fabric/designs.hpp"
#include "topology/fabric/fat_tree.hpp"

namespace ringside {
namespace {

/// Half of the ports of a 64-port switch face the nodes.
constexpr int usual_leaf_ports = 32;
constexpr double rounding = 1e-9;

/// A key's values, one for each tier from the leaves up. Tiers beyond its end keep their defaults.
template <class Item>
std::span<const Item> by_tier(const Stated<std::vector<Item>>& list, std::size_t tiers) {
  if (!list) return {};
  if (list->value.size() > tiers) {
    list->origin.refuse(
        fmt::format("has {} values, but uplinks leave only {}; shorten it, or add tiers with nodes_per_pod",
                    list->value.size(), counted(static_cast<long long>(tiers), "tier")));
  }
  return list->value;
}

std::vector<FatTreeTier> blocks_of(const FabricRequest& request, int leaf_nics) {
  const FabricDescription& design = request.design;
  std::vector<FatTreeTier> tiers{{design.nodes_per_leaf.value_or(std::max(1, usual_leaf_ports / leaf_nics))}};
  if (!design.nodes_per_pod) return tiers;
  for (const auto& [nodes, pod] : design.nodes_per_pod->value) {
    if (nodes % tiers.back().nodes != 0 || (nodes == tiers.back().nodes && tiers.size() > 1)) {
      pod.refuse(fmt::format("is {}; give a larger multiple of the {} of the tier below", nodes,
                             counted(tiers.back().nodes, "node")));
    }
    tiers.push_back({nodes});
  }
  return tiers;
}

/// Gives each tier the uplinks that its ratio calls for, and returns the ratios.
std::vector<double> add_uplinks(const FabricRequest& request, FatTreeShape& shape, int leaf_nics) {
  const std::size_t tiers = shape.tiers.size();
  const auto given_ratios = by_tier(request.design.oversubscription, tiers);
  const auto given_spines = by_tier(request.design.spines, tiers);
  std::vector<double> ratios;
  Bandwidth downward = request.nic_rate * shape.tiers.front().nodes * leaf_nics;
  double width = 1;
  double cables = 0;
  for (std::size_t index = 0; index < tiers; ++index) {
    FatTreeTier& tier = shape.tiers[index];
    ratios.push_back(index < given_ratios.size() ? given_ratios[index] : 1);
    const Bandwidth upward = downward / ratios.back();
    const double needed = std::max(1.0, std::ceil(upward / request.link_rate - rounding));
    request.check_cables(needed);
    tier.parents = static_cast<int>(needed);
    if (index < given_spines.size()) tier.parents = at_most(given_spines[index], tier.parents);
    tier.lanes = divide_up(static_cast<int>(needed), tier.parents);
    // Where the ratio calls for part of a cable, all are a little slower.
    tier.cable_rate = upward / (tier.parents * tier.lanes);

    const int planes = index == 0 || shape.rails_apart ? shape.rails : 1;
    width *= tier.parents;
    cables += width * tier.lanes * planes * divide_up(shape.nodes, tier.nodes);
    request.check_cables(cables);
    if (index + 1 == tiers) break;
    const int children = shape.tiers[index + 1].nodes / tier.nodes * (shape.rails_apart ? 1 : planes);
    downward = upward / tier.parents * children;
  }
  return ratios;
}

std::string describe(const FabricRequest& request, const FatTreeShape& shape, std::span<const double> ratios) {
  std::string text = fmt::format("{} fat tree", fabric_names[request.design.kind]);
  for (std::size_t index = 0; index < ratios.size(); ++index) {
    const FatTreeTier& tier = shape.tiers[index];
    text += fmt::format("; {} a {}, {:g}:1 over {} x {:.4g} Gb/s a switch", counted(tier.nodes, "node"),
                        index == 0 ? "leaf" : "pod", ratios[index], tier.parents * tier.lanes,
                        8 * in_gigabytes_per_second(tier.cable_rate));
  }
  return text;
}

std::shared_ptr<const Fabric> non_blocking(const FabricRequest& request, FatTreeShape shape) {
  shape.merged = true;
  shape.tiers = {{.nodes = shape.nodes, .cable_rate = request.nic_rate * shape.nodes}};
  if (shape.rails > 1 && !shape.rails_apart) shape.tiers.push_back({shape.nodes});
  return std::make_shared<FatTree>(shape, shape.rails_apart ? "rail-only, non-blocking" : "");
}

}  // namespace

std::shared_ptr<const Fabric> build_fat_tree(const FabricRequest& request, Warnings& warnings) {
  const bool racks = request.design.kind == FabricKind::top_of_rack;
  FatTreeShape shape{request.nodes, racks ? 1 : request.nics_per_node, request.design.kind == FabricKind::rail_only};
  const FabricDescription& design = request.design;
  const bool has_leaves =
      design.nodes_per_leaf || design.nodes_per_pod || design.oversubscription || design.spines || design.link_rate;
  if (!racks && !has_leaves && !request.hashed) return non_blocking(request, shape);

  const int leaf_nics = request.nics_per_node / shape.rails;
  shape.tiers = blocks_of(request, leaf_nics);
  const std::vector<double> ratios = add_uplinks(request, shape, leaf_nics);
  shape.tiers.push_back({shape.nodes});
  if (!design.nodes_per_leaf && shape.nodes <= shape.tiers.front().nodes && design.oversubscription) {
    warnings.add(design.origin.place,
                 fmt::format("a leaf is taken to serve {}, so a rail's traffic never meets the oversubscription; give "
                             "nodes_per_leaf if it serves fewer",
                             counted(shape.tiers.front().nodes, "node")));
  }
  return std::make_shared<FatTree>(shape, describe(request, shape, ratios));
}

}  // namespace ringside
