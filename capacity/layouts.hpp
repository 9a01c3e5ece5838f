#pragma once

// `--layout auto`: searches the parallel layouts of a workload for the fastest that fits in memory.

#include "capacity/call_times.hpp"
#include "capacity/workload.hpp"

namespace ringside {

/// Where none fits, the one that needs the least memory. With `rounds_batch`, each layout takes the nearest batch that
/// its replicas divide. Throws an InputError for any workload but the training of a model.
[[nodiscard]] Workload with_best_layout(Workload workload, const Scenario& scenario, bool rounds_batch,
                                        CallTimes& times);

/// The nearest global batch that is a whole number of micro-batches on each replica.
void round_batch(Training& training, int gpus);

}  // namespace ringside
