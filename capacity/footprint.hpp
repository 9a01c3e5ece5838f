#pragma once

// The GPU memory that training needs: weights, gradients, optimiser state and activations.

#include "capacity/step_plan.hpp"

namespace ringside {

/// Parameters of one sort that a GPU of the first stage works on.
struct Shard {
  double parameters = 0;
  int sharers = 1;  ///< the ranks over which their state is divided, where the mode divides it
};

/// How a parallel layout splits the batch, layers and parameters on a given number of GPUs.
struct WorkSplit {
  int replicas = 1;
  double micro_batches = 1;  ///< a step, of each replica
  double tokens = 1;         ///< of a micro-batch, on one context-parallel rank
  double layers = 1;         ///< of the fullest stage
  Shard dense;
  Shard experts;
  double expert_tp = 1;
};

/// What one layer keeps of one token for the backward pass, on each tensor-parallel rank.
[[nodiscard]] Bytes layer_activations(const Training& training);

/// With Adam in mixed precision, and activations after Korthikanti et al., 2022.
[[nodiscard]] MemoryFootprint footprint_of(const Training& training, const WorkSplit& work_split, Bytes available,
                                           bool can_offload);

}  // namespace ringside
