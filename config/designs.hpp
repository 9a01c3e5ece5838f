#pragma once

// The designs of `capacity`: a scenario under each combination of the values of --vary.

#include "capacity/study.hpp"
#include "config/setting.hpp"

namespace ringside {

/// From a text such as "cluster.nodes=8,16".
[[nodiscard]] Variation parse_variation(std::string_view text);

/// A study of the scenario under these variations, on one thread and without a calibration.
[[nodiscard]] StudyRequest read_study(Setting root, std::vector<Variation> variations);

}  // namespace ringside
