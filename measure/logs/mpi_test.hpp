#pragma once

// What the readers of OSU and Intel MPI Benchmarks share: names of collectives, the meaning of sizes, and ranks.

#include <string>

#include "measure/logs/shell.hpp"
#include "measure/observation.hpp"

namespace ringside {

/// Starts a run of OSU or Intel MPI Benchmarks. `operation` is a name such as "Allgatherv", "Ibcast" or "Bcast". Both
/// tools give one rank's share as the size where nccl-tests gives all shares, except that OSU gives all for
/// reduce-scatter.
[[nodiscard]] Observation start_mpi_run(std::string tool, std::string test, std::string_view operation,
                                        const Place& place);

/// Takes the ranks, if `ranks` is empty, and the hosts and settings from the launch. Requires the run's points.
void finish_mpi_run(const Launch& launch, std::optional<int> ranks, Observation& run);

/// Ignores figures that no measurement can have.
void add_mpi_point(double size, Seconds time, Observation& run);

}  // namespace ringside
