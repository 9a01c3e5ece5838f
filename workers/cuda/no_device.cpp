#include "workers/common/host.hpp"
#include "workers/cuda/device.hpp"

namespace ringside {

int count_devices() {
  throw InputError{{host_name()}, "this build has no CUDA; build it with -DRINGSIDE_NCCL=ON, or use --buffers host"};
}

std::unique_ptr<Memory> open_device(int /*index*/, DeviceUse /*use*/) {
  throw std::logic_error{"count_devices comes first, and refuses"};
}

}  // namespace ringside
