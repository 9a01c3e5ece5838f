#pragma once

#include "cli/arguments.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// From a KEY=VALUE.
[[nodiscard]] Override override_of(const std::string& assignment, const std::string& spelling);

/// Under the presets of --gpus and the overrides.
[[nodiscard]] Setting overridden(Setting root, const Arguments& arguments);

/// The scenario's file, if one is named, under the overrides of the command line.
[[nodiscard]] Setting load_settings(const Arguments& arguments);

/// The same, checked, and under --calibration if that is given.
[[nodiscard]] Scenario load_scenario(const Arguments& arguments, Warnings& warnings);

}  // namespace ringside
