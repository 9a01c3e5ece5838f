#pragma once

// Reads values of the model's parameters, from a scenario or a calibration.

#include "config/setting.hpp"
#include "core/parameters.hpp"

namespace ringside {

/// In base units. Refuses a value out of bounds.
[[nodiscard]] double read_parameter(const Setting& entry, const ParameterSpec& spec);
/// A scenario's [parameters] table, whose dotted names may be quoted or nested.
[[nodiscard]] std::vector<ParameterValue> read_parameters(const Setting& root);

}  // namespace ringside
