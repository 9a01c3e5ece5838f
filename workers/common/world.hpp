#pragma once

// The processes of a launch, as MPI_COMM_WORLD. A worker links either mpi/world.cpp or, without MPI, lone_world.cpp.
// Only the main thread may call these functions, and every process must make the same calls.

#include <span>
#include <string>
#include <vector>

#include "measure/variables.hpp"

namespace ringside::world {

void join();
/// MPI_Finalize. After a fatal error a process must exit without it, since it would wait for the others.
void leave();

[[nodiscard]] int process();
[[nodiscard]] int processes();

void barrier();
[[nodiscard]] double maximum(double own);
/// The values of all processes in order, at process 0 only. Each must give the same number of values.
[[nodiscard]] std::vector<double> gather(std::span<const double> own);
[[nodiscard]] std::vector<std::string> all_gather(const std::string& own);

/// The versions of MPI and UCX.
[[nodiscard]] Variables stack();
/// Advice for a launch in which every process is a singleton: rank 0 of 1.
[[nodiscard]] std::string remedy_for_singletons();

}  // namespace ringside::world
