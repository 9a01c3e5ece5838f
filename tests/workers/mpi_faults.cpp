// Linked into a copy of ringside-mpi through MPI's profiling interface. MPI_FAULT, which is corrupt, skip, kill or
// hang, strikes rank 1 in an all-reduce of 4 KiB of floats.

#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "core/environment.hpp"

// NOLINTNEXTLINE(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): MPI's names
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm communicator) {
  int rank = 0;
  PMPI_Comm_rank(communicator, &rank);
  const std::string fault = rank == 1 && count == 1024 ? ringside::environment_variable("MPI_FAULT") : "";
  if (fault == "kill") std::raise(SIGKILL);
  if (fault == "hang") {
    // The worst kind, which not even a polite launcher can end.
    std::signal(SIGTERM, SIG_IGN);
    while (true) pause();
  }
  std::vector<float> elsewhere(count);
  const bool skips = fault == "skip" && from != MPI_IN_PLACE;
  const int result = PMPI_Allreduce(from, skips ? elsewhere.data() : to, count, type, operation, communicator);
  if (fault == "corrupt") static_cast<unsigned char*>(to)[2000] ^= 1U;
  return result;
}
