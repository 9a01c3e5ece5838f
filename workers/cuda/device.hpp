#pragma once

// Finds and opens GPUs. A worker links either device.cpp or, without CUDA, no_device.cpp.

#include "workers/common/memory.hpp"

namespace ringside {

/// At least 1. Throws an InputError that says in one line what is missing.
[[nodiscard]] int count_devices();

struct DeviceUse {
  int sharers = 1;  ///< ranks on this GPU
  /// If given, these replace cudaMalloc and cudaFree for the buffers.
  void* (*allocate)(std::size_t) = nullptr;
  void (*release)(void*) = nullptr;
};

[[nodiscard]] std::unique_ptr<Memory> open_device(int index, DeviceUse use);

}  // namespace ringside
