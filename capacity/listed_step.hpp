#pragma once

#include "capacity/step_plan.hpp"

namespace ringside {

/// A step that is given as a compute time and calls, which stay the same on any number of GPUs.
struct ListedStep {
  struct Call {
    StepCall call;
    bool fills_job = true;  ///< its group's size follows from the stride
    Place place;
  };

  Seconds compute;
  std::vector<Call> calls;
  std::optional<double> tokens_per_gpu;
};

[[nodiscard]] StepPlan plan_step(const ListedStep& step, int gpus);

}  // namespace ringside
