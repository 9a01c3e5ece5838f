#pragma once

// A step that is given as a compute time and a list of calls, which stay the same on any number of GPUs.

#include "capacity/step_plan.hpp"

namespace ringside {

inline constexpr std::size_t most_listed_calls = 1000;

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
