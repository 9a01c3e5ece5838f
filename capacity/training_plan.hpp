#pragma once

// Derives a step's compute, collective calls and memory from a transformer and its parallel layout.

#include "capacity/step_plan.hpp"
#include "core/parameters.hpp"
#include "topology/gpu_catalog.hpp"

namespace ringside {

/// The compute, the calls and the memory of a step; docs/capacity.md has the formulas. The calls are not yet timed.
/// Throws Infeasible, at `place`, where the layout does not suit the model or so many GPUs.
[[nodiscard]] StepPlan plan_step(const Training& training, int gpus, const GpuPreset& gpu, const Parameters& parameters,
                                 const Place& place);

}  // namespace ringside
