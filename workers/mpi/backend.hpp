#pragma once

// The MPI implementation of library.hpp, for ringside-mpi.

#include "workers/common/library.hpp"

namespace ringside {

/// Sets the variables that make the library use the benchmark's algorithm, if it names one.
void force_mpi_algorithm(const Benchmark& benchmark);

[[nodiscard]] std::unique_ptr<Library> open_mpi_library(const Benchmark& benchmark, const ProcessPlacement& placement);

/// Every process calls this, and gets a communicator of its group.
[[nodiscard]] std::unique_ptr<Engine> make_mpi_engine(const ProcessPlacement& placement, Memory& memory);

}  // namespace ringside
