#include <dlfcn.h>

#include "workers/common/host.hpp"
#include "workers/cuda/device.hpp"
#include "workers/mpi/backend.hpp"

namespace ringside {
namespace {

bool is_cuda_aware() {
  // Cray MPICH and Intel MPI enable GPU support by a variable; the others have a query function.
  if (environment_variable("MPICH_GPU_SUPPORT_ENABLED") == "1" || environment_variable("I_MPI_OFFLOAD") == "1")
    return true;
  void* const query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
  return query != nullptr && reinterpret_cast<int (*)()>(query)() != 0;
}

std::unique_ptr<Memory> open_memory(const Benchmark& benchmark, const ProcessPlacement& placement) {
  if (!benchmark.device_buffers) return open_host_memory(placement.host_processes);
  if (!is_cuda_aware()) {
    throw InputError{{placement.host}, "its MPI library is not CUDA-aware; use one that is, or --buffers host"};
  }
  const int devices = count_devices();
  return open_device(placement.on_host % devices, {.sharers = (placement.host_processes + devices - 1) / devices});
}

class MpiLibrary final : public Library {
 public:
  MpiLibrary(const Benchmark& benchmark, ProcessPlacement placement)
      : placement_{std::move(placement)}, memory_{open_memory(benchmark, placement_)} {}

  [[nodiscard]] std::span<const std::unique_ptr<Memory>> memories() const override { return {&memory_, 1}; }
  [[nodiscard]] Variables stack() const override { return {}; }
  [[nodiscard]] std::string why_unsupported(Datatype /*type*/) const override { return ""; }
  void connect() override {}
  [[nodiscard]] std::unique_ptr<Engine> engine(int /*thread*/) override {
    return make_mpi_engine(placement_, *memory_);
  }

 private:
  ProcessPlacement placement_;
  std::unique_ptr<Memory> memory_;
};

}  // namespace

std::unique_ptr<Library> open_mpi_library(const Benchmark& benchmark, const ProcessPlacement& placement) {
  return std::make_unique<MpiLibrary>(benchmark, placement);
}

}  // namespace ringside
