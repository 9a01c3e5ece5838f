#include "workers/mpi/backend.hpp"

int main(int argc, char** argv) {
  using namespace ringside;
  return run_worker({Backend::mpi, force_mpi_algorithm, open_mpi_library}, {argv + 1, argv + argc});
}
