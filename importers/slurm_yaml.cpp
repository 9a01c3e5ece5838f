// Slurm's topology.yaml: a list of topologies, each a tree of switches or a list of blocks.

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "importers/slurm.hpp"
#include "importers/yaml.hpp"
#include "measure/logs/line.hpp"

namespace ringside {

std::optional<std::vector<SourceLine>> slurm_lines_of_yaml(const SourceText& source) {
  using Node = YamlDocument::Node;
  const auto names_one = [](const SourceLine& line) { return line.text.starts_with("- topology:"); };
  if (std::ranges::none_of(source.lines, names_one)) return std::nullopt;
  // The list is not indented, so whatever stands before it on its line is a prefix.
  const std::string plain = without_line_prefixes(source.text, 0);
  const std::size_t start = plain.find("- topology:");
  const std::string_view prefix = std::string_view{plain}.substr(0, start).substr(plain.rfind('\n', start) + 1);
  const bool has_prefix = !trimmed(prefix).empty();
  YamlDocument yaml{{source.name, has_prefix ? without_line_prefixes(plain, prefix.size()) : plain},
                    "correct it, or give the output of 'scontrol show topology'"};
  const std::vector<Node> topologies = yaml.items(yaml.root());
  const auto text_at = [&](Node node, std::string_view key) { return YamlDocument::text(yaml.member(node, key)); };
  auto chosen = std::ranges::find_if(topologies,
                                     [&](Node each) { return lower_case(text_at(each, "cluster_default")) == "true"; });
  if (chosen == topologies.end()) chosen = topologies.begin();
  std::vector<SourceLine> lines;
  for (const auto& [plugin, list, name] : {std::array{"tree", "switches", "switch"}, {"block", "blocks", "block"}}) {
    for (const Node entry :
         yaml.items(yaml.member(yaml.member(topologies.empty() ? nullptr : *chosen, plugin), list))) {
      lines.push_back({fmt::format("{}Name={}", name, text_at(entry, name)),
                       {source.name, static_cast<int>(entry->start_mark.line) + 1}});
      for (const auto& [key, field] : {std::pair{"nodes", "Nodes"}, {"children", "Switches"}}) {
        if (!text_at(entry, key).empty()) lines.back().text += fmt::format(" {}={}", field, text_at(entry, key));
      }
    }
  }
  if (lines.empty()) {
    throw InputError{{source.name},
                     "its default topology has neither switches nor blocks; give the output of 'scontrol show topology "
                     "NAME' for one that has"};
  }
  return lines;
}

}  // namespace ringside
