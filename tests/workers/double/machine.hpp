#pragma once

// A test double of the CUDA runtime, of NCCL and of the workers' kernels, in host memory. It really moves and reduces
// the data, on streams that run by themselves, and ends the process where a rule of the real API is broken.

#include <cuda_runtime_api.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

// Its environment variables:
//   DOUBLE_GPUS   the GPUs of the host (8), of which each has 64 MiB to spare
//   DOUBLE_SM     their major compute capability (9)
//   DOUBLE_NCCL   the code of NCCL's release (22605)
//   DOUBLE_FAULT  corrupt, hang or async_error, which strike rank 1 at messages of 4 KiB; init_hang; or
//                 slow_allocation, worst on the later GPUs
//   DOUBLE_VERBOSE  1 prints the settings and registrations that NCCL is given
//   TMPDIR        where ranks leave their messages for each other

namespace ringside::test_double {

using Work = std::function<void()>;

void require(bool rule, const char* name);
[[nodiscard]] bool has_fault(std::string_view name);
[[nodiscard]] int setting(const char* name, int otherwise);
[[nodiscard]] int current_device();
/// The default stream of a device for null.
[[nodiscard]] cudaStream_t stream_on(int device, cudaStream_t stream);
/// Whether any thread is allocating GPU memory.
[[nodiscard]] bool is_allocating();
/// The bytes must lie within one allocation on that device.
void require_on_device(const void* buffer, std::size_t bytes, int device);

}  // namespace ringside::test_double

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name
struct CUstream_st {
  CUstream_st();
  /// Runs the work in order on the stream's own thread, or records it while capturing.
  void push(ringside::test_double::Work work);

  int device = ringside::test_double::current_device();
  std::optional<std::vector<ringside::test_double::Work>> captured;
  std::atomic<int> unfinished = 0;

 private:
  std::mutex mutex_;
  std::condition_variable_any arrival_;
  std::deque<ringside::test_double::Work> queue_;
  std::jthread thread_;
};
