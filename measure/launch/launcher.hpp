#pragma once

#include "measure/launch/command.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// Hydra is the launcher of MPICH and Intel MPI.
enum class Dialect : std::uint8_t { open_mpi, hydra, srun };

/// How workers are started.
struct Launcher {
  std::string program;  ///< empty starts the one process directly
  Dialect dialect = Dialect::open_mpi;
  std::vector<std::string> arguments;  ///< the user's, which win over Ringside's
  std::string worker;
};

/// Asks the program. One that cannot be run is taken to be Open MPI's.
[[nodiscard]] Dialect dialect_of(const std::string& program);

[[nodiscard]] CommandLine command_for(const Test& test, const Launcher& launcher);

}  // namespace ringside
