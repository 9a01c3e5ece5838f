#pragma once

// The workers' CUDA kernels. Each function queues one on the default stream of the current device.

#include <cuda_runtime_api.h>

#include "workers/common/payload.hpp"

namespace ringside {

[[nodiscard]] cudaError_t launch_fill(void* buffer, const PayloadRange& range);
/// Adds to `wrong`, which is on the device.
[[nodiscard]] cudaError_t launch_count_wrong(const void* buffer, const PayloadRange& range, unsigned long long* wrong);
[[nodiscard]] cudaError_t launch_nothing();
/// CUB's sum. Without scratch memory it only says how much it needs.
[[nodiscard]] cudaError_t launch_sum(void* scratch, std::size_t& scratch_bytes, const float* numbers, int count,
                                     float* sum);

}  // namespace ringside
