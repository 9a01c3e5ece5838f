#pragma once

// Turns an NCCL error code into a FatalError.

#include <nccl.h>

#include "workers/cuda/check.hpp"

namespace ringside {

inline void check_nccl(ncclResult_t result, std::source_location where = std::source_location::current()) {
  if (result == ncclSuccess) return;
  const std::string detail = ncclGetLastError(nullptr);
  throw FatalError{Status::crashed, "NCCL failure", ncclGetErrorString(result) + (detail.empty() ? "" : " / " + detail),
                   where};
}

}  // namespace ringside
