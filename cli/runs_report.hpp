#pragma once

#include <span>

#include "core/document.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// Runs in every format, with a warning for each that is damaged or incomplete.
[[nodiscard]] Document runs_report(std::span<const Observation> runs, Warnings& warnings);

}  // namespace ringside
