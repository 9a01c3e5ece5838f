#include <fmt/core.h>

#include "render/format.hpp"
#include "report/topology/views.hpp"

namespace ringside {
namespace {

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') safe += '\\';
    safe += letter;
  }
  return safe;
}

std::string host_graph(const Topology& topology) {
  std::string text = "  subgraph cluster_node {\n    label = \"Inside each node\";\n";
  for (LinkId id = 0; id < topology.links_per_host(); id += 2) {
    const Link& link = topology.link(id);
    if (link.link_class == LinkClass::network || link.link_class == LinkClass::memory) continue;
    const bool is_level =
        link.link_class == LinkClass::socket || (joins_gpus(link.link_class) && link.link_class != LinkClass::nvswitch);
    const auto [upper, lower] =
        link.link_class == LinkClass::nvswitch ? std::pair{link.from, link.to} : std::pair{link.to, link.from};
    text += fmt::format("    {} -- {} [label = \"{}\"{}{}];\n", topology.device(upper).short_name(),
                        topology.device(lower).short_name(), in_bytes(link.line_rate),
                        joins_gpus(link.link_class) ? ", color = \"#0072b2\", penwidth = 2" : "",
                        is_level ? ", constraint = false" : "");
  }
  return text + "  }\n";
}

}  // namespace

std::string dot_text(const Topology& topology, const FoldedFabric& fabric) {
  std::string text = "graph topology {\n  node [shape = box];\n  edge [fontsize = 10];\n" + host_graph(topology);
  for (std::size_t index = 0; index < fabric.folds.size(); ++index) {
    const auto& [members, tier, name] = fabric.folds[index];
    const std::string count =
        members.size() == 1 ? "" : fmt::format("\\n{} {}", members.size(), tier == 0 ? "nodes" : "switches");
    text += fmt::format("  fold{} [label = \"{}{}\", shape = {}];\n", index, escaped(name), count,
                        tier == 0 ? "box3d" : "ellipse");
  }
  for (const FoldedCables& cables : fabric.cables)
    text += fmt::format("  fold{} -- fold{} [label = \"{}\"];\n", cables.upper, cables.lower, cables_text(cables));
  return text + "}\n";
}

}  // namespace ringside
