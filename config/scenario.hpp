#pragma once

// Reads a scenario, whose tables have a reader each.

#include "config/setting.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// Refuses a file of another kind, or of a newer format.
void check_scenario_format(const Setting& root);

/// All but [workload] and [prices]. The cluster is built, unless `built` already is that of `root`.
[[nodiscard]] ScenarioDescription describe_scenario(const Setting& root, Warnings& warnings,
                                                    SharedCluster built = nullptr);

[[nodiscard]] inline Scenario read_scenario(const Setting& root, Warnings& warnings) {
  return make_scenario(describe_scenario(root, warnings), warnings);
}

}  // namespace ringside
