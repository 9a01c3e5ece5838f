#pragma once

#include "cli/arguments.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// The scenario's file, if one is named, under the overrides of the command line.
[[nodiscard]] Setting load_settings(const Arguments& arguments);

/// The same, checked, and under --calibration if that is given.
[[nodiscard]] Scenario load_scenario(const Arguments& arguments, Warnings& warnings);

}  // namespace ringside
