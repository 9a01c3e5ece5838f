#pragma once

// Audits NCCL's debug lines for faults where there is no table to judge, as in the log of a training job.

#include <span>

#include "diagnose/finding.hpp"
#include "measure/observation.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// One finding for each fault that some of the logs show. It fails where no healthy cluster would log that, and is
/// inconclusive where some would. `scenario` may be null.
[[nodiscard]] std::vector<Finding> audit(std::span<const Observation> logs, const Scenario* scenario);

}  // namespace ringside
