#pragma once

// Times a kernel of vLLM, TensorRT-LLM or DeepEP, as launched from a CUDA graph. docs/kernels.md gives the equations.

#include "model/analytic/engine.hpp"

namespace ringside {

/// The schedule has one stage.
[[nodiscard]] StageCosts cost_kernel(const CompiledSchedule& schedule, const Stage& stage, Bytes size,
                                     const Conditions& conditions, const Parameters& parameters);

/// Whether measurements of this kernel on such GPUs and such a network are behind its parameters.
[[nodiscard]] bool is_kernel_measured(const CompiledSchedule& schedule, const Conditions& conditions);

}  // namespace ringside
