#include "core/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>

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

}  // namespace

Parameters::Parameters(std::span<const ParameterSpec> registry) : registry_{registry} {
  values_.reserve(registry.size());
  for (const ParameterSpec& spec : registry) values_.push_back(spec.value);
}

std::optional<std::size_t> Parameters::find(std::string_view name) const {
  const auto match = std::ranges::find(registry_, name, &ParameterSpec::name);
  if (match == registry_.end()) return std::nullopt;
  return match - registry_.begin();
}

std::vector<std::size_t> Parameters::apply(const Setting& table) {
  std::vector<std::size_t> applied;
  for (const Setting& entry : table.entries()) apply_entry(entry, entry.key, applied);
  return applied;
}

void Parameters::apply_entry(const Setting& entry, const std::string& name, std::vector<std::size_t>& applied) {
  if (entry.kind == Setting::Kind::table) {
    for (const Setting& child : entry.entries()) apply_entry(child, name + "." + child.key, applied);
    return;
  }
  const auto index = find(name);
  if (!index) {
    std::vector<std::string_view> names;
    for (const ParameterSpec& spec : registry_) names.emplace_back(spec.name);
    const std::string hint = closest(name, names) ? suggestion(name, names) : "'predict-cli parameters' lists them";
    throw InputError{entry.place, fmt::format("unknown parameter '{}'; {}", name, hint)};
  }
  set(*index, read_parameter(entry, registry_[*index]));
  applied.push_back(*index);
}

double read_parameter(const Setting& entry, const ParameterSpec& spec) {
  const double value = read_value(entry, spec);
  if (value < spec.least || value > spec.most) {
    entry.refuse(fmt::format("is '{}'; give a value from {} to {}", entry.spelling,
                             format_parameter(spec.unit, spec.least), format_parameter(spec.unit, spec.most)));
  }
  return value;
}

std::string format_parameter(ParameterUnit unit, double base_units) {
  switch (unit) {
    case ParameterUnit::time: return fmt::format("{:.4g} us", in_microseconds(Seconds{base_units}));
    case ParameterUnit::rate: return fmt::format("{:.4g} GB/s", in_gigabytes_per_second(Bandwidth{base_units}));
    case ParameterUnit::size: return format_size(Bytes{base_units});
    default: return fmt::format("{:.4g}", base_units);
  }
}

}  // namespace ringside
