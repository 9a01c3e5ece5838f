#include <cstdio>
#include <cstring>
#include <map>
#include <numeric>

#include "core/environment.hpp"
#include "tests/workers/double/machine.hpp"
#include "workers/cuda/kernels.hpp"

namespace ringside::test_double {
namespace {

struct Block {
  std::vector<std::byte> bytes;
  int device = 0;
};

thread_local int device_of_thread = 0;
thread_local int captures_of_thread = 0;

struct Heap {
  std::mutex mutex;
  std::map<const std::byte*, Block> blocks;
};

Heap& heap() {
  static Heap one;
  return one;
}

std::atomic<int> allocations_under_way = 0;

int device_count() { return setting("DOUBLE_GPUS", 8); }

}  // namespace

void require(bool rule, const char* name) {
  if (rule) return;
  std::fprintf(stderr, "the double requires that %s\n", name);
  std::abort();
}

bool has_fault(std::string_view name) { return environment_variable("DOUBLE_FAULT") == name; }

int setting(const char* name, int otherwise) {
  const std::string value = environment_variable(name);
  return value.empty() ? otherwise : std::stoi(value);
}

int current_device() { return device_of_thread; }

cudaStream_t stream_on(int device, cudaStream_t stream) {
  if (stream != nullptr) return stream;
  static std::map<int, CUstream_st> defaults;
  const std::scoped_lock lock{heap().mutex};
  defaults[device].device = device;
  return &defaults[device];
}

bool is_allocating() { return allocations_under_way > 0; }

void require_on_device(const void* buffer, std::size_t bytes, int device) {
  if (bytes == 0) return;
  const std::scoped_lock lock{heap().mutex};
  const auto* first = static_cast<const std::byte*>(buffer);
  auto after = heap().blocks.upper_bound(first);
  require(after != heap().blocks.begin(), "a buffer is device memory");
  const auto& [start, block] = *--after;
  require(first + bytes <= start + block.bytes.size(), "a buffer lies within its allocation");
  require(block.device == device, "a buffer is on the device that uses it");
}

}  // namespace ringside::test_double

using namespace ringside::test_double;

CUstream_st::CUstream_st()
    : thread_{[this](const std::stop_token& stop) {
        std::unique_lock lock{mutex_};
        while (arrival_.wait(lock, stop, [&] { return !queue_.empty(); })) {
          const Work work = std::move(queue_.front());
          queue_.pop_front();
          lock.unlock();
          work();
          --unfinished;
          lock.lock();
        }
      }} {}

void CUstream_st::push(Work work) {
  if (captured) {
    captured->push_back(std::move(work));
    return;
  }
  ++unfinished;
  const std::scoped_lock lock{mutex_};
  queue_.push_back(std::move(work));
  arrival_.notify_one();
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): CUDA's names

struct CUgraph_st {
  std::vector<Work> work;
  int device = 0;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUevent_st {
  std::optional<std::chrono::steady_clock::time_point> reached;
};

cudaError_t cudaGetDeviceCount(int* count) { return (*count = device_count()) > 0 ? cudaSuccess : cudaErrorNoDevice; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "an error of the double"; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return captures_of_thread > 0 ? cudaErrorStreamCaptureUnsupported : cudaSuccess; }

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = 12040;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 12080;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  device_of_thread = device;
  return device < device_count() ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  std::snprintf(properties->name, sizeof properties->name, "Test double");
  properties->pciBusID = 0x10 + device;
  properties->major = setting("DOUBLE_SM", 9);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  // 2 GiB of it is the worker's reserve.
  *free = *total = (std::size_t{2} << 30U) + (std::size_t{64} << 20U);
  const std::scoped_lock lock{heap().mutex};
  for (const auto& [start, block] : heap().blocks) *free -= block.device == current_device() ? block.bytes.size() : 0;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  ++allocations_under_way;
  if (has_fault("slow_allocation")) std::this_thread::sleep_for(std::chrono::milliseconds{30 + 150 * current_device()});
  --allocations_under_way;
  // Not zeros, which could hide a result that was never written.
  Block block{std::vector(bytes, std::byte{0x5a}), current_device()};
  const std::byte* start = block.bytes.data();
  *pointer = block.bytes.data();
  const std::scoped_lock lock{heap().mutex};
  heap().blocks[start] = std::move(block);
  return cudaSuccess;
}

cudaError_t cudaFree(void* pointer) {
  const std::scoped_lock lock{heap().mutex};
  require(heap().blocks.erase(static_cast<std::byte*>(pointer)) == 1, "what is freed was allocated");
  return cudaSuccess;
}

cudaError_t cudaMemset(void* buffer, int value, std::size_t bytes) {
  require_on_device(buffer, bytes, current_device());
  std::memset(buffer, value, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  require_on_device(from, bytes, current_device());
  if (kind == cudaMemcpyDeviceToDevice) require_on_device(to, bytes, current_device());
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  stream = stream_on(current_device(), stream);
  for (const void* buffer : {from, static_cast<const void*>(to)}) require_on_device(buffer, bytes, stream->device);
  stream->push([=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  stream = stream_on(current_device(), stream);
  if (stream->captured) return cudaErrorStreamCaptureUnsupported;
  if (stream->unfinished == 0) return cudaSuccess;
  // Tests have fewer cores than ranks.
  std::this_thread::sleep_for(std::chrono::microseconds{50});
  return cudaErrorNotReady;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->reached.reset();
  stream_on(current_device(), stream)->push([=] { event->reached = std::chrono::steady_clock::now(); });
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const auto first = start->reached;
  const auto last = end->reached;
  if (!first || !last) return cudaErrorNotReady;
  *milliseconds = std::chrono::duration<float, std::milli>{*last - *first}.count();
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  ++captures_of_thread;
  stream->captured.emplace();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (!stream->captured) return cudaErrorIllegalState;
  --captures_of_thread;
  *graph = new CUgraph_st{*std::move(stream->captured), stream->device};
  stream->captured.reset();
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  require(graph->device == current_device(), "a graph is instantiated on its device");
  *executable = new CUgraphExec_st{*graph};
  return cudaDeviceSynchronize();
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  require(graph->device == stream->device, "a graph runs on its device");
  for (const Work& work : graph->work) stream->push(work);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
  require(captures_of_thread == 0, "no graph is destroyed while its thread captures");
  delete graph;
  return cudaSuccess;
}

/// Makes the MPI library pass for CUDA-aware, which on host memory it is.
extern "C" int MPIX_Query_cuda_support() { return 1; }

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace ringside {

cudaError_t launch_fill(void* buffer, const PayloadRange& range) {
  require_on_device(buffer, range.count * range.format.bytes, current_device());
  for (std::int64_t offset = 0; offset < range.count; ++offset) fill_element(buffer, range, offset);
  return cudaSuccess;
}

cudaError_t launch_count_wrong(const void* buffer, const PayloadRange& range, unsigned long long* wrong) {
  require_on_device(buffer, range.count * range.format.bytes, current_device());
  require_on_device(wrong, sizeof *wrong, current_device());
  for (std::int64_t offset = 0; offset < range.count; ++offset) *wrong += is_wrong(buffer, range, offset) ? 1 : 0;
  return cudaSuccess;
}

cudaError_t launch_nothing() { return cudaSuccess; }

cudaError_t launch_sum(void* scratch, std::size_t& scratch_bytes, const float* numbers, int count, float* sum) {
  if (scratch == nullptr) {
    scratch_bytes = 767;
    return cudaSuccess;
  }
  require_on_device(scratch, scratch_bytes, current_device());
  require_on_device(numbers, count * sizeof(float), current_device());
  *sum = std::accumulate(numbers, numbers + count, 0.0F);
  return cudaSuccess;
}

}  // namespace ringside
