#pragma once

// Builds the mpirun, mpiexec or srun command line that starts a worker.

#include "measure/launch/command.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// Which options a launcher takes. Hydra is the launcher of MPICH and Intel MPI.
enum class LauncherKind : std::uint8_t { open_mpi, hydra, srun };

/// How workers are started.
struct Launcher {
  std::string program;  ///< empty starts the one process directly
  LauncherKind dialect = LauncherKind::open_mpi;
  std::vector<std::string> arguments;  ///< the user's, which win over Ringside's
  std::string worker;
};

/// Runs `program --version`. A program that cannot be run is assumed to be Open MPI's.
[[nodiscard]] LauncherKind launcher_kind_of(const std::string& program);

[[nodiscard]] CommandLine command_for(const Test& test, const Launcher& launcher);

}  // namespace ringside
