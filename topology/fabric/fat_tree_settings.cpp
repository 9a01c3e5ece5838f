#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "topology/cluster.hpp"
#include "topology/fabric/designs.hpp"
#include "topology/fabric/fat_tree.hpp"

namespace ringside {
namespace {

/// Half of the ports of a 64-port switch face the nodes.
constexpr int usual_leaf_ports = 32;
constexpr double rounding = 1e-9;

/// A key's values, one for each tier from the leaves up. Tiers beyond its end keep their defaults.
std::span<const Setting> by_tier(const FabricRequest& request, std::string_view key, std::size_t tiers) {
  const Setting* setting = request.table.find(key);
  if (setting == nullptr) return {};
  if (setting->items().size() > tiers) {
    setting->refuse(fmt::format("has {} values, but uplinks leave only {}; shorten it, or add tiers with nodes_per_pod",
                                setting->items().size(), counted(static_cast<long long>(tiers), "tier")));
  }
  return setting->items();
}

std::vector<FatTreeTier> read_blocks(const FabricRequest& request, int leaf_nics) {
  std::vector<FatTreeTier> tiers{
      {request.count("nodes_per_leaf", std::max(1, usual_leaf_ports / leaf_nics), most_gpus)}};
  const Setting* pods = request.table.find("nodes_per_pod");
  for (const Setting& pod : pods != nullptr ? pods->items() : std::span<const Setting>{}) {
    const int nodes = pod.integer(1, most_gpus);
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
  const auto given_ratios = by_tier(request, "oversubscription", tiers);
  const auto given_spines = by_tier(request, "spines", tiers);
  std::vector<double> ratios;
  Bandwidth downward = request.nic_rate * shape.tiers.front().nodes * leaf_nics;
  double width = 1;
  double cables = 0;
  for (std::size_t index = 0; index < tiers; ++index) {
    FatTreeTier& tier = shape.tiers[index];
    ratios.push_back(index < given_ratios.size() ? read_ratio(given_ratios[index]) : 1);
    const Bandwidth upward = downward / ratios.back();
    const double needed = std::max(1.0, std::ceil(upward / request.link_rate - rounding));
    request.check_cables(needed);
    tier.parents = static_cast<int>(needed);
    if (index < given_spines.size()) tier.parents = given_spines[index].integer(1, tier.parents);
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
  std::string text = fmt::format("{} fat tree", fabric_names[request.kind]);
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

std::shared_ptr<const Fabric> read_fat_tree(const FabricRequest& request, Warnings& warnings) {
  const bool racks = request.kind == FabricKind::top_of_rack;
  FatTreeShape shape{request.nodes, racks ? 1 : request.nics_per_node, request.kind == FabricKind::rail_only};
  constexpr std::array keys{"nodes_per_leaf", "nodes_per_pod", "oversubscription", "spines", "link_rate"};
  const bool has_leaves =
      std::ranges::any_of(keys, [&](const char* key) { return request.table.find(key) != nullptr; });
  if (!racks && !has_leaves && !request.hashed) return non_blocking(request, shape);

  const int leaf_nics = request.nics_per_node / shape.rails;
  shape.tiers = read_blocks(request, leaf_nics);
  const std::vector<double> ratios = add_uplinks(request, shape, leaf_nics);
  shape.tiers.push_back({shape.nodes});
  if (request.table.find("nodes_per_leaf") == nullptr && shape.nodes <= shape.tiers.front().nodes &&
      request.table.find("oversubscription") != nullptr) {
    warnings.add(request.table.place,
                 fmt::format("a leaf is taken to serve {}, so a rail's traffic never meets the oversubscription; give "
                             "nodes_per_leaf if it serves fewer",
                             counted(shape.tiers.front().nodes, "node")));
  }
  return std::make_shared<FatTree>(shape, describe(request, shape, ratios));
}

}  // namespace ringside
