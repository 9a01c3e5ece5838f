#include <fmt/format.h>

#include <set>

#include "render/format.hpp"

namespace ringside {
namespace {

std::string label_value(const std::string& text) {
  std::string escaped;
  for (const char letter : printable(text))
    escaped.append(letter == '"' || letter == '\\' ? 1 : 0, '\\').push_back(letter);
  return escaped;
}

std::string series_of(const Metric& metric) {
  std::vector<std::string> labels;
  labels.reserve(metric.labels.size());
  for (const auto& [name, value] : metric.labels) labels.push_back(fmt::format("{}=\"{}\"", name, label_value(value)));
  return labels.empty() ? metric.name : fmt::format("{}{{{}}}", metric.name, fmt::join(labels, ","));
}

}  // namespace

std::string render_prometheus(const Judgement& judgement) {
  // A collector drops the whole file if a name's lines lie apart, or a series comes twice.
  std::map<std::string, std::string> by_name;
  std::set<std::string> seen;
  for (const Metric& metric : judgement.metrics) {
    std::string& lines = by_name[metric.name];
    if (lines.empty()) lines = fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", metric.name, metric.help);
    if (const std::string series = series_of(metric); seen.insert(series).second)
      lines += fmt::format("{} {:.9g}\n", series, metric.value);
  }
  std::string text;
  for (const auto& [name, lines] : by_name) text += lines;
  return text;
}

}  // namespace ringside
