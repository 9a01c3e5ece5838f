#pragma once

// The fixed rules by which Open MPI and MPICH choose an algorithm from the ranks and the size.

#include "core/job.hpp"
#include "model/algorithms/algorithm.hpp"

namespace ringside {

/// Whether a job has both levels of a node-aware algorithm.
[[nodiscard]] inline bool has_two_levels(const Job& job) { return job.nodes > 1 && job.ranks_per_node > 1; }

/// Whether Open MPI 5's node-aware component, HAN, takes the call from the one named `tuned`.
[[nodiscard]] bool han_takes(const Job& job, MpiLibrary library, Collective collective);

/// The nearest of the model's algorithms to the one that a library runs. Empty where its rules are not known.
[[nodiscard]] std::optional<Option> library_choice(const Job& job, MpiLibrary library, Collective collective,
                                                   Bytes size);

}  // namespace ringside
