#include <algorithm>
#include <cub/device/device_reduce.cuh>

#include "workers/cuda/kernels.hpp"

namespace ringside {
namespace {

// Both are judgements: a common block size, and enough blocks to fill any GPU. Collectives are not timed with them.
constexpr int block_threads = 256;
constexpr std::int64_t most_blocks = 4096;

unsigned blocks_for(const PayloadRange& range) {
  return static_cast<unsigned>(std::min(range.count / block_threads + 1, most_blocks));
}

__device__ std::int64_t first_offset() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::int64_t stride() { return std::int64_t{gridDim.x} * blockDim.x; }

__global__ void fill(void* buffer, PayloadRange range) {
  for (std::int64_t offset = first_offset(); offset < range.count; offset += stride())
    fill_element(buffer, range, offset);
}

__global__ void count_wrong(const void* buffer, PayloadRange range, unsigned long long* wrong) {
  unsigned long long own = 0;
  for (std::int64_t offset = first_offset(); offset < range.count; offset += stride())
    own += is_wrong(buffer, range, offset) ? 1 : 0;
  if (own > 0) atomicAdd(wrong, own);
}

__global__ void nothing() {}

}  // namespace

cudaError_t launch_fill(void* buffer, const PayloadRange& range) {
  fill<<<blocks_for(range), block_threads>>>(buffer, range);
  return cudaGetLastError();
}

cudaError_t launch_count_wrong(const void* buffer, const PayloadRange& range, unsigned long long* wrong) {
  count_wrong<<<blocks_for(range), block_threads>>>(buffer, range, wrong);
  return cudaGetLastError();
}

cudaError_t launch_nothing() {
  nothing<<<1, 1>>>();
  return cudaGetLastError();
}

cudaError_t launch_sum(void* scratch, std::size_t& scratch_bytes, const float* numbers, int count, float* sum) {
  return cub::DeviceReduce::Sum(scratch, scratch_bytes, numbers, sum, count);
}

}  // namespace ringside
