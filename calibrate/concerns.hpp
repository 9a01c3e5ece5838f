#pragma once

#include "calibrate/estimation.hpp"
#include "calibrate/series.hpp"

namespace ringside {

/// Signs, in plain words, that a fit describes a sick cluster or a wrong scenario: the fit would otherwise hide them.
[[nodiscard]] std::vector<std::string> find_concerns(const Scenario& scenario, std::span<const Observation> runs,
                                                     const Measurements& measurements, const Estimation& estimation);

}  // namespace ringside
