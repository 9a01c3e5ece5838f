#pragma once

// The time of a training step, once communication is overlapped with compute.

#include <numeric>

#include "capacity/step_plan.hpp"

namespace ringside {

/// Factors on what a plan assumes.
struct StepFactors {
  double compute = 1;
  double communication = 1;
  double interference = 1;
  double straggling = 1;
  Seconds CallTime::* estimate = &CallTime::time;
};

/// A step, in parts that add up to it.
struct StepTime {
  Seconds compute;  ///< with the optimiser's update
  PerParallelism<Seconds> exposed;
  Seconds bubble;  ///< with the wait for the slowest stage
  Seconds stragglers;

  [[nodiscard]] Seconds communication() const {
    return std::accumulate(exposed.items.begin(), exposed.items.end(), Seconds{});
  }
  [[nodiscard]] Seconds total() const { return compute + communication() + bubble + stragglers; }
  /// The job's speed over that of as many GPUs that never wait.
  [[nodiscard]] double compute_share() const { return compute / total(); }
  /// The largest loss: a kind of traffic, "bubble" or "stragglers". It is "compute" where all of them are slight.
  [[nodiscard]] std::string_view bottleneck() const;
};

/// Calls hide behind compute as far as their window lasts. Those that cross the network share its time, and the others
/// that of the links within a node. Requires timed calls.
[[nodiscard]] StepTime time_step(const StepPlan& plan, const StepFactors& factors = {});

/// The factor on the compute at which the step takes so long. It is next to 0 if the rest alone takes longer.
[[nodiscard]] double compute_factor_for(const StepPlan& plan, Seconds step_time, StepFactors factors);

}  // namespace ringside
