#pragma once

// Estimates how long a plan will take, before any of it has run.

#include "diagnose/expectation.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// The sum of each round's longest launch. A call takes what the model predicts; without `expectations`, a sweep takes
/// its time limit. Nothing where it has neither.
[[nodiscard]] std::optional<Seconds> plan_time(std::span<const Round> rounds, Expectations* expectations);

}  // namespace ringside
