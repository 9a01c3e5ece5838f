#pragma once

// Overhead microbenchmarks of OpenMP and of reduction on the CPU.

#include <vector>

#include "workers/common/probe.hpp"

namespace ringside {

/// Fork and join, barrier, and adding one buffer to another, in cache and in memory, on one thread and on `threads`.
[[nodiscard]] std::vector<Probe> openmp_probes(int threads, Bytes largest_buffer);

}  // namespace ringside
