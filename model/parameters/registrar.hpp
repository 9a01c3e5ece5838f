#pragma once

// Declares the catalogue's parameters, each with its prior, bounds, meaning and origin.

#include <string>
#include <string_view>
#include <vector>

#include "core/parameters.hpp"
#include "core/text.hpp"

namespace ringside {

/// What is believed about a number before any fit. Times are in us, rates in GB/s and sizes in KiB.
struct Prior {
  double value = 0;
  double least = 0;
  double most = 0;
  double spread = 0;
  double site_spread = 0;
};

/// Adds parameters under a common prefix. A default is the fitted value where there is one, else the prior.
class Registrar {
 public:
  Registrar(std::vector<ParameterSpec>& registry, std::string prefix)
      : registry_{registry}, prefix_{std::move(prefix)} {}

  [[nodiscard]] Registrar under(std::string_view name) const { return {registry_, prefix_ + lower_case(name) + "."}; }

  template <class Value>
  [[nodiscard]] Parameter<Value> add(std::string_view name, Prior prior, std::string_view meaning,
                                     std::string_view origin) const {
    return {add(unit_of<Value>(), name, prior, meaning, origin)};
  }

  /// Keeps the name of a parameter that the model no longer reads, so that old files still load.
  template <class Value>
  void retire(std::string_view name, Prior last, std::string_view successor) const {
    registry_[add(unit_of<Value>(), name, {last.value, last.least, last.most}, successor, "an earlier release")]
        .is_retired = true;
  }

 private:
  [[nodiscard]] std::size_t add(ParameterUnit unit, std::string_view name, Prior prior, std::string_view meaning,
                                std::string_view origin) const;

  std::vector<ParameterSpec>& registry_;
  std::string prefix_;
};

}  // namespace ringside
