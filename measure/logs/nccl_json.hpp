#pragma once

// Reads the JSON file that nccl-tests writes with -J.

#include <nlohmann/json_fwd.hpp>

#include "measure/observation.hpp"

namespace ringside {

/// The object may be incomplete. Of its environment, only the variables that `record_variable` keeps are read. Throws
/// nlohmann's errors for a value of the wrong type.
[[nodiscard]] Observation nccl_json_run(const nlohmann::json& root, const Place& place);

}  // namespace ringside
