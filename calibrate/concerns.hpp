#pragma once

// Warnings that a fit describes a faulty cluster or a wrong scenario, which the fit would otherwise absorb.

#include "calibrate/estimation.hpp"
#include "calibrate/series.hpp"

namespace ringside {

[[nodiscard]] std::vector<std::string> find_concerns(const Scenario& scenario, std::span<const Observation> runs,
                                                     const Measurements& measurements, const Estimation& estimation);

}  // namespace ringside
