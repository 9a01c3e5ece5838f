#pragma once

// The race of `tune --measure`: which settings to launch again, given the launches so far.

#include "tune/targets.hpp"
#include "tune/wins.hpp"

namespace ringside {

/// Those that lead somewhere by enough to matter, and have not yet proven it. The others have lost or won.
[[nodiscard]] std::vector<Variables> close_calls(const Standings& standings, const TuningTarget& target);

}  // namespace ringside
