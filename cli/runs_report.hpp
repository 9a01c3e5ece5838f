#pragma once

#include <span>

#include "cli/output.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// Runs in the formats that are asked for, with a warning for each that is damaged or incomplete.
[[nodiscard]] Document runs_report(std::span<const Observation> runs, const Output& output, Warnings& warnings);

}  // namespace ringside
