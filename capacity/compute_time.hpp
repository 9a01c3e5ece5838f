#pragma once

// How long a GPU computes on one token of a training step.

#include "capacity/footprint.hpp"
#include "core/parameters.hpp"
#include "topology/gpu_catalog.hpp"

namespace ringside {

/// Forward, and backward at twice its cost.
inline constexpr double training_passes = 3;

/// Summed over the tensor-parallel ranks.
struct TokenTime {
  Seconds layer;
  Seconds scores;  ///< the part of that in attention
  Seconds head;
};

/// 0 where the GPU lacks that precision.
[[nodiscard]] FlopRate peak_of(const GpuPreset& gpu, Precision precision);

[[nodiscard]] TokenTime token_time(const Training& training, const WorkSplit& work_split, const GpuPreset& gpu,
                                   const Parameters& parameters);

/// Of the whole model. With `as_run`, what is recomputed counts.
[[nodiscard]] Flops token_work(const Training& training, bool as_run);

}  // namespace ringside
