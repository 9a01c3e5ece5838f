#pragma once

#include <span>
#include <string>
#include <vector>

#include "measure/variables.hpp"

/// The processes of a launch. A worker links one of two definitions: MPI's, or that of a process alone. Only the main
/// thread may call these, and every process must make the same calls.
namespace ringside::world {

void join();
/// After a breakdown a process must end without this, which would wait for the others.
void leave();

[[nodiscard]] int process();
[[nodiscard]] int processes();

void barrier();
[[nodiscard]] double maximum(double own);
/// Those of all processes in order, at process 0 only. Each gives as many.
[[nodiscard]] std::vector<double> gather(std::span<const double> own);
[[nodiscard]] std::vector<std::string> all_gather(const std::string& own);

/// The versions of MPI and UCX.
[[nodiscard]] Variables stack();
/// What to do about a launch in which each process found itself alone.
[[nodiscard]] std::string remedy_for_isolation();

}  // namespace ringside::world
