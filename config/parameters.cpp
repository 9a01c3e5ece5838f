#include "config/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/parameters/catalog.hpp"

namespace ringside {
namespace {

double read_value(const Setting& entry, const ParameterSpec& spec) {
  switch (spec.unit) {
    case ParameterUnit::time: return entry.duration().value();
    case ParameterUnit::rate: return entry.bandwidth().value();
    case ParameterUnit::size: return entry.size().value();
    default: return entry.real(spec.least, spec.most);
  }
}

void add_parameters(const Setting& entry, const std::string& name, std::vector<ParameterValue>& values) {
  if (entry.kind == Setting::Kind::table) {
    for (const Setting& child : entry.entries()) add_parameters(child, name + "." + child.key, values);
    return;
  }
  const std::vector<ParameterSpec>& registry = catalog().registry;
  const auto spec = std::ranges::find(registry, name, &ParameterSpec::name);
  if (spec == registry.end()) {
    std::vector<std::string_view> names;
    names.reserve(registry.size());
    for (const ParameterSpec& known : registry) names.emplace_back(known.name);
    const std::string hint = closest(name, names) ? suggestion(name, names) : "'predict-cli parameters' lists them";
    throw InputError{entry.place, fmt::format("unknown parameter '{}'; {}", name, hint)};
  }
  values.push_back({static_cast<std::size_t>(spec - registry.begin()), read_parameter(entry, *spec)});
}

}  // namespace

double read_parameter(const Setting& entry, const ParameterSpec& spec) {
  const double value = read_value(entry, spec);
  if (value < spec.least || value > spec.most) {
    entry.refuse(fmt::format("is '{}'; give a value from {} to {}", entry.spelling,
                             format_parameter(spec.unit, spec.least), format_parameter(spec.unit, spec.most)));
  }
  return value;
}

std::vector<ParameterValue> read_parameters(const Setting& root) {
  std::vector<ParameterValue> values;
  for (const Setting& entry : root.table_or_empty("parameters").entries()) add_parameters(entry, entry.key, values);
  return values;
}

}  // namespace ringside
