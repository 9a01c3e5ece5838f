#pragma once

// Tunable numbers with units, bounds and priors, and sets of values for them. model/parameters/ lists the model's.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/units.hpp"

namespace ringside {

enum class ParameterUnit : std::uint8_t { ratio, time, rate, size };

/// A tunable number. All values are in base units.
struct ParameterSpec {
  std::string name;
  ParameterUnit unit = ParameterUnit::ratio;
  double value = 0;  ///< the default
  double prior = 0;  ///< what is known without the fit of the defaults
  double least = 0;
  double most = 0;
  double spread = 0;  ///< standard deviation of the prior's logarithm; 0 keeps the number out of fits
  std::string_view meaning;
  std::string_view origin;  ///< of the prior
  double site_spread = 0;   ///< if above 0, takes the place of the spread in the calibration of one cluster
  bool is_retired = false;  ///< the model no longer reads it, and `meaning` says what took its place
};

/// A typed index into Parameters.
template <class Value>
struct Parameter {
  std::size_t index = 0;
};

struct ParameterValue {
  std::size_t index = 0;
  double base_units = 0;
};

/// A value for each parameter of a registry, which must outlive it.
class Parameters {
 public:
  /// Starts at the defaults.
  explicit Parameters(std::span<const ParameterSpec> registry);

  template <class Value>
  [[nodiscard]] Value operator[](Parameter<Value> parameter) const {
    return Value{values_[parameter.index]};
  }

  [[nodiscard]] std::span<const ParameterSpec> registry() const { return registry_; }
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  [[nodiscard]] double at(std::size_t index) const { return values_.at(index); }
  void set(std::size_t index, double base_units) { values_.at(index) = base_units; }

  void apply(std::span<const ParameterValue> values) {
    for (const auto& [index, value] : values) set(index, value);
  }

 private:
  std::span<const ParameterSpec> registry_;
  std::vector<double> values_;
};

/// As a scenario would give it: "0.8", "1.5 us", "20 GB/s", "32 KiB".
[[nodiscard]] std::string format_parameter(ParameterUnit unit, double base_units);

template <class Value>
[[nodiscard]] constexpr ParameterUnit unit_of() {
  if (std::is_same_v<Value, Seconds>) return ParameterUnit::time;
  if (std::is_same_v<Value, Bandwidth>) return ParameterUnit::rate;
  return std::is_same_v<Value, Bytes> ? ParameterUnit::size : ParameterUnit::ratio;
}

}  // namespace ringside
