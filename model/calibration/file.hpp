#pragma once

#include <filesystem>
#include <string>

#include "model/calibration/calibration.hpp"

namespace ringside {

/// TOML; docs/calibration.md describes it.
[[nodiscard]] std::string calibration_text(const Calibration& calibration);

[[nodiscard]] Calibration read_calibration(const std::filesystem::path& file);
[[nodiscard]] Calibration calibration_of(const Setting& root);

}  // namespace ringside
