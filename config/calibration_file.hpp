#pragma once

// A calibration as the file that `calibrate` writes.

#include <filesystem>
#include <string>

#include "config/setting.hpp"
#include "model/calibration/calibration.hpp"

namespace ringside {

/// TOML; docs/calibration.md describes it.
[[nodiscard]] std::string calibration_text(const Calibration& calibration);

[[nodiscard]] Calibration read_calibration(const std::filesystem::path& file);
[[nodiscard]] Calibration calibration_of(const Setting& root);

}  // namespace ringside
