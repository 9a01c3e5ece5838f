#pragma once

// Turns a CUDA error code into a FatalError.

#include <cuda_runtime_api.h>

#include "workers/common/fatal_error.hpp"

namespace ringside {

inline void check_cuda(cudaError_t result, std::source_location where = std::source_location::current()) {
  if (result != cudaSuccess) throw FatalError{Status::crashed, "CUDA failure", cudaGetErrorString(result), where};
}

}  // namespace ringside
