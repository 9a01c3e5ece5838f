#pragma once

// Model selection for what logs leave out: NCCL's release and its GPUDirect RDMA level.

#include <span>

#include "measure/observation.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// Logs often record neither NCCL's release nor its settings, and both change what it does. Where the scenario is
/// silent too, this tries a release of each era, and GPUDirect RDMA through the CPU, on a few of those runs. It keeps
/// the newest release and NCCL's defaults unless something else fits clearly better.
[[nodiscard]] AssumedSoftware choose_assumptions(const Scenario& scenario, std::span<const Observation> runs);

}  // namespace ringside
