#pragma once

// The MPI libraries whose choices of algorithm the model knows.

#include <cstdint>
#include <string_view>

#include "core/names.hpp"

namespace ringside {

/// Any `other` library is taken to choose like the middling one of the rest.
enum class MpiLibrary : std::uint8_t { other, open_mpi_4, open_mpi_5, mpich };
inline constexpr Names<MpiLibrary, 4> mpi_library_names{"MPI library", {"other", "openmpi-4", "openmpi-5", "mpich"}};

/// From what MPI_Get_library_version gives, such as "Open MPI v4.1.4". Vendors retune the libraries that they derive.
[[nodiscard]] inline MpiLibrary mpi_library_of(std::string_view version) {
  if (version.starts_with("Open MPI v4.1")) return MpiLibrary::open_mpi_4;
  if (version.starts_with("Open MPI v5.")) return MpiLibrary::open_mpi_5;
  return version.starts_with("MPICH Version") ? MpiLibrary::mpich : MpiLibrary::other;
}

}  // namespace ringside
