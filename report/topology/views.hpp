#pragma once

// Views of a cluster for `topology`: indented outlines and Graphviz.

#include "core/document.hpp"
#include "model/scenario.hpp"
#include "topology/survey/folding.hpp"

namespace ringside {

/// The first node's parts, and the network from the top down, as indented lines.
[[nodiscard]] std::vector<std::string> host_outline(const Cluster& cluster, const Topology& topology);
[[nodiscard]] std::vector<std::string> fabric_outline(const FoldedFabric& fabric);

/// Both for Graphviz.
[[nodiscard]] std::string dot_text(const Topology& topology, const FoldedFabric& fabric);

/// "32 x 400 Gb/s".
[[nodiscard]] inline std::string cables_text(const FoldedCables& cables) {
  return std::to_string(cables.count) + " x " + (cables.rate == Bandwidth{} ? "dead" : in_bits(cables.rate));
}

}  // namespace ringside
