#pragma once

// `--layout auto`: searches the parallel layouts of a workload for the fastest that fits in memory.

#include "capacity/call_times.hpp"
#include "capacity/workload.hpp"

namespace ringside {

/// Where none fits, the one that needs the least memory. A layout may take the nearest batch that it divides.
/// Throws an InputError for any workload but the training of a model.
[[nodiscard]] Workload with_best_layout(Workload workload, const Scenario& scenario, CallTimes& times);

/// The nearest global batch that is a whole number of micro-batches on each replica.
void round_batch(Training& training, int gpus);

}  // namespace ringside
