#include "workers/nccl/backend.hpp"

int main(int argc, char** argv) {
  using namespace ringside;
  return run_worker({.backend = Backend::nccl, .open = open_nccl_library}, {argv + 1, argv + argc});
}
