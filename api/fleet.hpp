#pragma once

// What a scenario and the options say of a cluster's hosts: their names and their leaf switches.

#include <span>

#include "diagnose/blame.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// Empty if the scenario gives its hosts no names.
[[nodiscard]] std::vector<std::string> named_hosts(const Scenario& scenario);

/// From Slurm's file if one is named, and else from the scenario, which may be null. Those of `hosts` that are in it go
/// by their own spelling, which may differ in its domain.
[[nodiscard]] Leaves leaves_of(std::span<const std::string> hosts, const std::string& switches,
                               const Scenario* scenario);

/// Spells the runs' hosts as `listed` does, where they differ only in a domain or in letter case.
void spell_as_listed(std::span<const std::string> listed, std::span<Observation> runs);

}  // namespace ringside
