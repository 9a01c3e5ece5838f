#include "workers/cuda/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workers/common/host.hpp"
#include "workers/cuda/check.hpp"
#include "workers/cuda/kernels.hpp"

namespace ringside {
namespace {

/// The memory that nccl-tests leaves free for NCCL: 1 GiB, plus 1 GiB for each started 16 GiB, at most four times.
Bytes reserve_of(Bytes total) { return gibibytes(1 + std::min(4.0, std::ceil(total / gibibytes(16)))); }

/// A judgement: the size of a typical message buffer.
constexpr Bytes allocation_probed = mebibytes(32);
/// A judgement: larger than any GPU's cache, so that the probe measures memory.
constexpr Bytes reduction_probed = mebibytes(512);

std::string cuda_version(int code) { return fmt::format("{}.{}", code / 1000, code % 1000 / 10); }

void* cuda_allocate(std::size_t bytes) {
  void* block = nullptr;
  check_cuda(cudaMalloc(&block, bytes));
  return block;
}

void cuda_release(void* block) { cudaFree(block); }

void synchronise() { check_cuda(cudaDeviceSynchronize()); }

class Device final : public Memory {
 public:
  Device(int index, DeviceUse use) : index_{index}, use_{use} {
    if (use.allocate == nullptr) use_ = {use.sharers, cuda_allocate, cuda_release};
    select();
    wrong_ = static_cast<unsigned long long*>(keep(cuda_allocate(sizeof *wrong_), cuda_release));
  }

  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() override { cudaSetDevice(index_); }

  [[nodiscard]] Hardware hardware() const override {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, index_));
    return {index_,
            fmt::format("{:04x}:{:02x}:{:02x}", properties.pciDomainID, properties.pciBusID, properties.pciDeviceID),
            properties.name, properties.major};
  }

  [[nodiscard]] Variables stack() const override {
    int runtime = 0;
    int driver = 0;
    check_cuda(cudaRuntimeGetVersion(&runtime));
    check_cuda(cudaDriverGetVersion(&driver));
    return {{"cuda", cuda_version(runtime)},
            {"driver_cuda", cuda_version(driver)},
            {"driver", kernel_fact("/sys/module/nvidia/version")}};
  }

  [[nodiscard]] Bytes largest_buffer() const override {
    const auto [free, total] = free_and_total();
    // Reducing on the device, a CUDA-aware MPI needs a third buffer.
    return std::max(Bytes{}, (free - reserve_of(total)) / (3 * use_.sharers));
  }

  [[nodiscard]] Bytes in_use() const override {
    const auto [free, total] = free_and_total();
    return total - free;
  }

  [[nodiscard]] std::byte* allocate(std::int64_t bytes) override {
    select();
    return static_cast<std::byte*>(keep(use_.allocate(bytes), use_.release));
  }

  void set(std::byte* buffer, int value, std::int64_t bytes) override {
    select();
    check_cuda(cudaMemset(buffer, value, bytes));
    synchronise();
  }

  void copy(std::byte* to, const std::byte* from, std::int64_t bytes) override {
    select();
    check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice));
    synchronise();
  }

  void fill(std::byte* buffer, const PayloadRange& range) override {
    select();
    check_cuda(launch_fill(buffer, range));
    synchronise();
  }

  [[nodiscard]] std::int64_t count_wrong(const std::byte* buffer, const PayloadRange& range) override {
    select();
    unsigned long long wrong = 0;
    check_cuda(cudaMemset(wrong_, 0, sizeof wrong));
    check_cuda(launch_count_wrong(buffer, range, wrong_));
    check_cuda(cudaMemcpy(&wrong, wrong_, sizeof wrong, cudaMemcpyDeviceToHost));
    return static_cast<std::int64_t>(wrong);
  }

  /// The probes run on the current device, so this leaves its own device current.
  [[nodiscard]] std::vector<Probe> probes() override {
    select();
    Probe launch = probe_of(Construct::kernel_launch, [] { check_cuda(launch_nothing()); });
    launch.settle = synchronise;
    launch.most_repeats = most_queued_calls;

    const std::int64_t count = whole_bytes(std::min(reduction_probed, largest_buffer()) / sizeof(float));
    auto* const numbers = static_cast<float*>(keep(cuda_allocate((count + 1) * sizeof(float)), cuda_release));
    check_cuda(cudaMemset(numbers, 0, count * sizeof(float)));
    std::size_t scratch_bytes = 0;
    check_cuda(launch_sum(nullptr, scratch_bytes, numbers, static_cast<int>(count), numbers + count));
    void* const scratch = keep(cuda_allocate(scratch_bytes), cuda_release);
    const auto sums_of = [=](std::int64_t length) {
      return [=](int repeats) mutable {
        for (int repeat = 0; repeat < repeats; ++repeat)
          check_cuda(launch_sum(scratch, scratch_bytes, numbers, static_cast<int>(length), numbers + count));
        synchronise();
      };
    };
    // The reference loop also launches and waits, so that cost cancels.
    Probe reduction{.construct = Construct::device_reduction,
                    .with = sums_of(count),
                    .without = sums_of(1),
                    .size = bytes(count) * sizeof(float)};
    return {std::move(launch), allocation_probe(Construct::device_allocation, allocation_probed),
            allocation_probe(Construct::scratch_allocation, Bytes{static_cast<double>(scratch_bytes)}),
            std::move(reduction)};
  }

 private:
  static Probe allocation_probe(Construct construct, Bytes size) {
    Probe probe = probe_of(construct, [=] { check_cuda(cudaFree(cuda_allocate(whole_bytes(size)))); });
    probe.size = size;
    return probe;
  }

  [[nodiscard]] std::pair<Bytes, Bytes> free_and_total() const {
    select();
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total));
    return {Bytes{static_cast<double>(free)}, Bytes{static_cast<double>(total)}};
  }

  void select() const { check_cuda(cudaSetDevice(index_)); }
  void* keep(void* block, void (*release)(void*)) { return blocks_.emplace_back(block, release).get(); }

  int index_;
  DeviceUse use_;
  std::vector<std::unique_ptr<void, void (*)(void*)>> blocks_;
  unsigned long long* wrong_ = nullptr;
};

}  // namespace

int count_devices() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaSuccess && count > 0) return count;
  const Place place{host_name()};
  if (result == cudaErrorInsufficientDriver) {
    throw InputError{place, fmt::format("it has no NVIDIA driver, or one too old for CUDA {}; run on a GPU host, or "
                                        "measure with --backend mpi",
                                        cuda_version(CUDART_VERSION))};
  }
  throw InputError{place, fmt::format("it has no usable GPU ({}); check nvidia-smi and CUDA_VISIBLE_DEVICES",
                                      cudaGetErrorString(result))};
}

std::unique_ptr<Memory> open_device(int index, DeviceUse use) { return std::make_unique<Device>(index, use); }

}  // namespace ringside
