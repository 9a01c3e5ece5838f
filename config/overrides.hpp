#pragma once

// Puts the values of --set and the presets of --gpus over a scenario's file.

#include <filesystem>

#include "config/setting.hpp"

namespace ringside {

/// A value for a dotted key, written as in TOML, but without quotes around plain text.
struct KeyOverride {
  std::string key;
  std::string value;
  Place place;
};

/// From a KEY=VALUE.
[[nodiscard]] KeyOverride parse_override(const std::string& assignment, Place place);

[[nodiscard]] Setting read_scenario_file(const std::filesystem::path& file);

/// Later overrides win. `gpus_file` may be empty.
[[nodiscard]] Setting overridden(Setting root, const std::filesystem::path& gpus_file,
                                 std::span<const KeyOverride> overrides);

}  // namespace ringside
