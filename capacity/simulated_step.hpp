#pragma once

// A second opinion on how a step's calls overlap its compute and share the links: the flow engine runs them together.

#include <iosfwd>

#include "capacity/study.hpp"

namespace ringside {

/// How long the compute waits for each kind of traffic in a step. Interference, bubble and stragglers are left out.
struct SimulatedStep {
  PerParallelism<Seconds> by_rule;
  PerParallelism<Seconds> by_rule_on_flow_times;  ///< each call takes what the flow engine gives it alone
  PerParallelism<Seconds> simulated;
};

/// Requires a design with a forecast that has a step time.
[[nodiscard]] SimulatedStep simulate_step(const Study& study, const Choices& design, const Forecast& forecast,
                                          std::ostream& progress, Warnings& warnings);

}  // namespace ringside
