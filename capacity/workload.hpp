#pragma once

// A scenario's [workload]: the job that `capacity` plans for.

#include <variant>

#include "capacity/inference.hpp"
#include "capacity/listed_step.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// One step that was measured on the scenario's hardware.
struct Anchor {
  int gpus = 1;
  std::optional<int> global_batch;  ///< where it is not the workload's
  Seconds step_time;
  Place place;
};

struct Workload {
  std::variant<Training, ListedStep, Inference> job;
  std::optional<Anchor> anchor;
  std::optional<double> tokens;  ///< to train on
  Place place;
};

/// On all ranks of the scenario's job. The calls are not yet timed.
[[nodiscard]] StepPlan plan_step(const Workload& workload, const Scenario& scenario);

}  // namespace ringside
