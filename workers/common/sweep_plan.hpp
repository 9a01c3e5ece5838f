#pragma once

// Narrows the requested sweep to the sizes, datatypes and roots that this launch can run.

#include <string>
#include <vector>

#include "workers/common/launch_info.hpp"

namespace ringside {

/// What will be measured. It is the same in every process.
struct SweepPlan {
  std::vector<Bytes> sizes;  ///< as requested, before nccl-tests' rounding to whole elements
  std::vector<Datatype> datatypes;
  std::vector<int> roots;
  std::vector<std::string> notes;  ///< on what was left out
};

/// Throws an InputError where nothing is left.
[[nodiscard]] SweepPlan plan_sweep(const Benchmark& benchmark, const LaunchInfo& launch, const Library& library);

}  // namespace ringside
