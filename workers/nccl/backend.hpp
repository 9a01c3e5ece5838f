#pragma once

// The NCCL implementation of library.hpp, for ringside-nccl.

#include <nccl.h>

#include "workers/common/library.hpp"

namespace ringside {

/// One GPU's place in a communicator.
struct NcclRank {
  int device = 0;
  int rank = 0;
  ncclComm_t communicator = nullptr;
};

[[nodiscard]] std::unique_ptr<Library> open_nccl_library(const Benchmark& benchmark, const ProcessPlacement& placement);

/// The ranks and the benchmark must outlive the engine. After an error, or a wait beyond the benchmark's timeout, it
/// aborts their communicators.
[[nodiscard]] std::unique_ptr<Engine> make_nccl_engine(std::span<const NcclRank> ranks, int communicator_ranks,
                                                       const Benchmark& benchmark);

}  // namespace ringside
