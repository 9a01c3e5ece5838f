#include "model/parameters/registrar.hpp"

#include <algorithm>
#include <array>

namespace ringside {
namespace {

struct FittedValue {
  std::string_view name;
  double value;
};

constexpr auto fitted_values = std::to_array<FittedValue>({
#include "model/parameters/fitted.inc"
#include "model/parameters/fitted_kernels.inc"
});

double in_base_units(ParameterUnit unit, double value) {
  switch (unit) {
    case ParameterUnit::time: return microseconds(value).value();
    case ParameterUnit::rate: return gigabytes_per_second(value).value();
    case ParameterUnit::size: return kibibytes(value).value();
    default: return value;
  }
}

}  // namespace

std::size_t Registrar::add(ParameterUnit unit, std::string_view name, Prior prior, std::string_view meaning,
                           std::string_view origin) const {
  ParameterSpec spec{.name = prefix_ + lower_case(name),
                     .unit = unit,
                     .prior = in_base_units(unit, prior.value),
                     .least = in_base_units(unit, prior.least),
                     .most = in_base_units(unit, prior.most),
                     .spread = prior.spread,
                     .meaning = meaning,
                     .origin = origin,
                     .site_spread = prior.site_spread};
  const auto* fitted = std::ranges::find(fitted_values, spec.name, &FittedValue::name);
  spec.value = fitted != fitted_values.end() ? std::clamp(fitted->value, spec.least, spec.most) : spec.prior;
  registry_.push_back(std::move(spec));
  return registry_.size() - 1;
}

}  // namespace ringside
