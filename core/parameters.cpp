#include "core/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ringside {

Parameters::Parameters(std::span<const ParameterSpec> registry) : registry_{registry} {
  values_.reserve(registry.size());
  for (const ParameterSpec& spec : registry) values_.push_back(spec.value);
}

std::optional<std::size_t> Parameters::find(std::string_view name) const {
  const auto match = std::ranges::find(registry_, name, &ParameterSpec::name);
  if (match == registry_.end()) return std::nullopt;
  return match - registry_.begin();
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
