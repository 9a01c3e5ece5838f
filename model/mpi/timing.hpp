#pragma once

// The cost model of MPI collectives on host buffers.

#include "model/analytic/engine.hpp"

namespace ringside {

/// A stage of an MPI collective on host buffers takes its chain of message latencies, plus its bytes
/// through the tightest of a link, a socket's memory and one process, plus its arithmetic, which nothing overlaps.
/// The algorithms are flat, so a library that first combines inside each host beats it on many ranks a host.
[[nodiscard]] Timing time_mpi_stage(const CompiledSchedule& schedule, const Stage& stage, Bytes size,
                                    const Conditions& conditions, const Parameters& parameters);
[[nodiscard]] StageCosts cost_mpi_stage(const CompiledSchedule& schedule, const Stage& stage, Bytes size,
                                        const Conditions& conditions, const Parameters& parameters);

/// A call of size 0, or on one rank.
[[nodiscard]] Timing evaluate_mpi_local(Bytes size, const Parameters& parameters);

}  // namespace ringside
