#pragma once

#include "model/analytic/engine.hpp"

namespace ringside {

/// One call of an MPI collective on host buffers. Each stage takes its chain of message latencies, plus its bytes
/// through the tightest of a link, a socket's memory and one process, plus its arithmetic, which nothing overlaps.
/// The algorithms are flat, so a library that first combines inside each host beats it on many ranks a host.
[[nodiscard]] Timing evaluate_mpi(const CompiledSchedule& schedule, Bytes size, const Conditions& conditions,
                                  const Parameters& parameters);

/// A call of size 0, or on one rank.
[[nodiscard]] Timing evaluate_mpi_local(Bytes size, const Parameters& parameters);

}  // namespace ringside
