// Slurm's topology.yaml: a list of topologies, each a tree of switches or a list of blocks.

#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>
#include <memory>
#include <span>

#include "core/text.hpp"
#include "importers/slurm.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

class YamlDocument {
 public:
  using Node = const yaml_node_t*;

  explicit YamlDocument(const SourceText& source) {
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> cleanup{&parser, yaml_parser_delete};
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(source.text.data()),
                                 source.text.size());
    if (yaml_parser_load(&parser, &document_) == 0) {
      throw InputError{{source.name, static_cast<int>(parser.problem_mark.line) + 1},
                       fmt::format("is not valid YAML ({}); correct it, or give the output of 'scontrol show topology'",
                                   parser.problem != nullptr ? parser.problem : "too large")};
    }
  }
  YamlDocument(const YamlDocument&) = delete;
  YamlDocument& operator=(const YamlDocument&) = delete;
  ~YamlDocument() { yaml_document_delete(&document_); }

  [[nodiscard]] Node root() { return yaml_document_get_root_node(&document_); }

  // These take null, or a node of another kind, as an empty one.
  [[nodiscard]] static std::string_view text(Node node) {
    if (node == nullptr || node->type != YAML_SCALAR_NODE) return "";
    return {reinterpret_cast<const char*>(node->data.scalar.value), node->data.scalar.length};
  }

  [[nodiscard]] std::vector<Node> items(Node node) {
    std::vector<Node> all;
    if (node == nullptr || node->type != YAML_SEQUENCE_NODE) return all;
    for (const int item : std::span{node->data.sequence.items.start, node->data.sequence.items.top})
      all.push_back(yaml_document_get_node(&document_, item));
    return all;
  }

  [[nodiscard]] Node member(Node node, std::string_view key) {
    if (node == nullptr || node->type != YAML_MAPPING_NODE) return nullptr;
    for (const yaml_node_pair_t& pair : std::span{node->data.mapping.pairs.start, node->data.mapping.pairs.top}) {
      if (text(yaml_document_get_node(&document_, pair.key)) == key)
        return yaml_document_get_node(&document_, pair.value);
    }
    return nullptr;
  }

 private:
  yaml_document_t document_{};
};

}  // namespace

std::optional<std::vector<SourceLine>> slurm_lines_of_yaml(const SourceText& source) {
  using Node = YamlDocument::Node;
  const auto names_one = [](const SourceLine& line) { return line.text.starts_with("- topology:"); };
  if (std::ranges::none_of(source.lines, names_one)) return std::nullopt;
  // The list is not indented, so whatever stands before it on its line is a prefix.
  const std::string plain = without_line_prefixes(source.text, 0);
  const std::size_t start = plain.find("- topology:");
  const std::string_view prefix = std::string_view{plain}.substr(0, start).substr(plain.rfind('\n', start) + 1);
  const bool has_prefix = !trimmed(prefix).empty();
  YamlDocument yaml{{source.name, has_prefix ? without_line_prefixes(plain, prefix.size()) : plain}};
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
