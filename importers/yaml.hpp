#pragma once

// A YAML document, as LibYAML reads it.

#include <yaml.h>

#include <string_view>
#include <vector>

#include "importers/source.hpp"

namespace ringside {

class YamlDocument {
 public:
  using Node = const yaml_node_t*;

  /// `remedy` ends the message for a text that is not YAML.
  YamlDocument(const SourceText& source, std::string_view remedy);
  YamlDocument(const YamlDocument&) = delete;
  YamlDocument& operator=(const YamlDocument&) = delete;
  ~YamlDocument() { yaml_document_delete(&document_); }

  [[nodiscard]] Node root() { return yaml_document_get_root_node(&document_); }

  // These take null, or a node of another kind, as an empty one.
  [[nodiscard]] static std::string_view text(Node node);
  [[nodiscard]] std::vector<Node> items(Node node);
  [[nodiscard]] std::vector<std::pair<Node, Node>> members(Node node);
  [[nodiscard]] Node member(Node node, std::string_view key);

 private:
  yaml_document_t document_{};
};

}  // namespace ringside
