#pragma once

// Builds the mpirun, mpiexec or srun command line that starts a benchmark.

#include "measure/launch/command.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// Which options a launcher takes. Intel MPI's is a variant of MPICH's Hydra, and PALS is that of Cray's systems.
enum class LauncherKind : std::uint8_t { open_mpi, mpich, intel_mpi, pals, srun };
inline constexpr Names<LauncherKind, 5> launcher_kind_names{"launcher", {"openmpi", "mpich", "intel", "pals", "srun"}};

/// How benchmarks are started.
struct Launcher {
  std::string program;  ///< empty starts the one process directly
  LauncherKind dialect = LauncherKind::open_mpi;
  std::vector<std::string> arguments;  ///< the user's, which win over Ringside's
  Variables environment;               ///< in which it is started
  bool is_root = false;
  /// Open MPI's mca_base_env_list as the site has set it, with its delimiter at the end. Release 4 then refuses -x.
  std::string site_variables;
};

/// A launcher as this process would start it. Unless its kind is given, that is told from `program --version`, and one
/// that cannot be run is taken for Open MPI's.
[[nodiscard]] Launcher inspect_launcher(const std::string& program, std::optional<LauncherKind> kind);

/// Outside of an allocation, srun makes one, which has only the GPUs that it asks for.
[[nodiscard]] bool must_ask_for_gpus(const Launcher& launcher);

/// Whether the launcher can know of other hosts than this one.
[[nodiscard]] bool reaches_others(const Launcher& launcher, const Placement& placement);

[[nodiscard]] CommandLine command_for(const Test& test, const Launcher& launcher);

}  // namespace ringside
