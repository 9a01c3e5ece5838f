#pragma once

// Turns an MPI error code into a FatalError, and identifies the MPI library.

#include <mpi.h>

#include <array>

#include "workers/common/fatal_error.hpp"

namespace ringside {

inline void check_mpi(int result, std::source_location where = std::source_location::current()) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  throw FatalError{Status::crashed, "failure", std::string{"MPI: "} + text.data(), where};
}

/// What MPI_Get_library_version says, which may be asked before MPI starts.
[[nodiscard]] inline std::string mpi_description() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

}  // namespace ringside
