#include "importers/yaml.hpp"

#include <fmt/core.h>

#include <memory>
#include <span>

namespace ringside {

YamlDocument::YamlDocument(const SourceText& source, std::string_view remedy) {
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> cleanup{&parser, yaml_parser_delete};
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(source.text.data()), source.text.size());
  if (yaml_parser_load(&parser, &document_) == 0) {
    throw InputError{
        {source.name, static_cast<int>(parser.problem_mark.line) + 1},
        fmt::format("is not valid YAML ({}); {}", parser.problem != nullptr ? parser.problem : "too large", remedy)};
  }
}

std::string_view YamlDocument::text(Node node) {
  if (node == nullptr || node->type != YAML_SCALAR_NODE) return "";
  return {reinterpret_cast<const char*>(node->data.scalar.value), node->data.scalar.length};
}

std::vector<YamlDocument::Node> YamlDocument::items(Node node) {
  std::vector<Node> all;
  if (node == nullptr || node->type != YAML_SEQUENCE_NODE) return all;
  for (const int item : std::span{node->data.sequence.items.start, node->data.sequence.items.top})
    all.push_back(yaml_document_get_node(&document_, item));
  return all;
}

std::vector<std::pair<YamlDocument::Node, YamlDocument::Node>> YamlDocument::members(Node node) {
  std::vector<std::pair<Node, Node>> all;
  if (node == nullptr || node->type != YAML_MAPPING_NODE) return all;
  for (const yaml_node_pair_t& pair : std::span{node->data.mapping.pairs.start, node->data.mapping.pairs.top})
    all.emplace_back(yaml_document_get_node(&document_, pair.key), yaml_document_get_node(&document_, pair.value));
  return all;
}

YamlDocument::Node YamlDocument::member(Node node, std::string_view key) {
  for (const auto& [name, value] : members(node)) {
    if (text(name) == key) return value;
  }
  return nullptr;
}

}  // namespace ringside
