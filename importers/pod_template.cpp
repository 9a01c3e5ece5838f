#include "importers/pod_template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"
#include "importers/yaml.hpp"

namespace ringside {
namespace {

using YamlNode = YamlDocument::Node;

constexpr std::size_t longest_pod_template = 1 << 16;
/// Aliases can make a small file unfold without end.
constexpr int most_template_values = 10'000;
constexpr int deepest_template = 32;

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char letter : text) {
    const bool is_special = letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ';
    json += is_special ? fmt::format("\\u{:04x}", static_cast<int>(letter)) : std::string{letter};
  }
  return json + "\"";
}

/// As Kubernetes reads it, by YAML 1.1. A fraction stays text, which is how a quantity may be given.
std::string json_scalar(YamlNode node) {
  const std::string text{YamlDocument::text(node)};
  if (node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE) return json_string(text);
  const auto is_among = [word = lower_case(text)](std::string_view list) {
    return std::ranges::count(split(list, " "), word) > 0;
  };
  if (text.empty() || is_among("null ~")) return "null";
  if (is_among("true yes on")) return "true";
  if (is_among("false no off")) return "false";
  char* end = nullptr;
  const long long number = std::strtoll(text.c_str(), &end, 0);
  return *end == '\0' ? std::to_string(number) : json_string(text);
}

class TemplateReader {
 public:
  explicit TemplateReader(const SourceText& source)
      : name_{source.name}, yaml_{source, "correct it, as 'kubectl apply --dry-run=client -f' would have it"} {}

  [[nodiscard]] std::string read() {
    YamlNode pod = yaml_.root();
    if (const YamlNode inner = yaml_.member(pod, "template")) pod = inner;
    const YamlNode spec = yaml_.member(pod, "spec") != nullptr ? yaml_.member(pod, "spec") : pod;
    const std::vector<YamlNode> containers = yaml_.items(yaml_.member(spec, "containers"));
    if (containers.empty() || yaml_.members(containers.front()).empty()) {
      throw InputError{
          {name_}, "has no list of containers; give the YAML of a Pod, such as 'spec: {containers: [{name: worker}]}'"};
    }
    const YamlNode metadata = yaml_.member(pod, "metadata");
    std::string kept;
    for (const char* key : {"labels", "annotations"}) {
      if (const YamlNode map = yaml_.member(metadata, key); !yaml_.members(map).empty())
        kept += fmt::format("{}\"{}\": {}", kept.empty() ? "" : ", ", key, json_of(map, 1));
    }
    return fmt::format(R"({{"metadata": {{{}}}, "spec": {}}})", kept, json_of(spec, 1));
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): the depth is limited
  std::string json_of(YamlNode node, int depth) {
    const Place place{name_, static_cast<int>(node->start_mark.line) + 1};
    if (depth > deepest_template || ++values_ > most_template_values) {
      throw InputError{place, fmt::format("nests deeper than {} or has over {} values; give the template of one pod",
                                          deepest_template, most_template_values)};
    }
    if (node->type == YAML_SCALAR_NODE) return json_scalar(node);
    std::vector<std::string> parts;
    for (const YamlNode item : yaml_.items(node)) parts.push_back(json_of(item, depth + 1));
    for (const auto& [key, value] : yaml_.members(node)) {
      if (YamlDocument::text(key) == "<<") throw InputError{place, "merges keys with '<<'; write them out"};
      parts.push_back(json_string(YamlDocument::text(key)) + ": " + json_of(value, depth + 1));
    }
    return fmt::format(fmt::runtime(node->type == YAML_SEQUENCE_NODE ? "[{}]" : "{{{}}}"), fmt::join(parts, ", "));
  }

  std::string name_;
  YamlDocument yaml_;
  int values_ = 0;
};

}  // namespace

std::string read_pod_template(const std::string& file) {
  const SourceText source = read_source(file);
  if (source.text.size() > longest_pod_template)
    throw InputError{{file}, "is longer than the limit of 64 KiB; give the template of one pod"};
  return TemplateReader{source}.read();
}

}  // namespace ringside
