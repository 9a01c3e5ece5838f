#pragma once

// The equations for the time of one stage of an NCCL call. docs/model.md explains them.

#include "model/analytic/engine.hpp"

namespace ringside {

/// A smooth maximum, (a^p + b^p)^(1/p) with p = `sharpness`: the sum for p = 1, and the larger as p grows.
[[nodiscard]] Seconds soft_max(Seconds a, Seconds b, double sharpness);

/// A stage's time on the GPUs = start-up + the time to stream all slices through the bottleneck + the part of one
/// slice's latency along the longest chain that the streaming does not hide.
[[nodiscard]] Timing time_stage(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol, Bytes size,
                                const Conditions& conditions, const Parameters& parameters);

[[nodiscard]] StageCosts cost_stage(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol, Bytes size,
                                    const Conditions& conditions, const Parameters& parameters);

}  // namespace ringside
