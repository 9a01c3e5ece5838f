#pragma once

#include "model/analytic/engine.hpp"

namespace ringside {

/// The p-norm: the sum for a sharpness of 1, tending to the larger of the two.
[[nodiscard]] Seconds soft_max(Seconds a, Seconds b, double sharpness);

/// A stage's time on the GPUs: its start, a stream of slices through the tightest limit, and one slice's way along the
/// longest chain as far as the stream does not hide it.
[[nodiscard]] Timing time_stage(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol, Bytes size,
                                const Conditions& conditions, const Parameters& parameters);

[[nodiscard]] StageCosts cost_stage(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol, Bytes size,
                                    const Conditions& conditions, const Parameters& parameters);

}  // namespace ringside
