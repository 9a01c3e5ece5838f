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

inline constexpr auto listed_step_keys =
    std::to_array<std::string_view>({"compute_time", "collective", "tokens_per_gpu"});

[[nodiscard]] ListedStep read_listed_step(const Setting& workload);
[[nodiscard]] StepPlan plan_step(const ListedStep& step, int gpus);

/// Refuses 0, and more than a day.
[[nodiscard]] Seconds read_step_duration(const Setting& setting);

}  // namespace ringside
