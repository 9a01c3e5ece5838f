#pragma once

// Judges perftest's runs, which the model of collectives does not cover, by the line rate of the scenario's NICs.

#include "diagnose/check.hpp"

namespace ringside {

/// Adds the run's verdict, and a finding unless it passes. Throws an InputError, without a place, where the scenario
/// has no network.
void check_rail(const RunCurve& curve, const Cluster& cluster, const Strictness& strictness, CheckResult& result);

/// Of a slow run of perftest.
[[nodiscard]] std::vector<Cause> rail_causes(const Observation& run);

}  // namespace ringside
