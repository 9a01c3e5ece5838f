#pragma once

// The tests that confirm or clear a suspect: as a command for the user, or as launches of the plan `accept`.

#include <set>

#include "diagnose/attribution.hpp"
#include "measure/launch/plan.hpp"

namespace ringside {

/// A command that repeats the test of `score` on the suspect's hosts and two good ones. Its pairs tell a bad host from
/// a bad pair, and either from a bad switch. `healthy` is sorted fastest first; `suspect_hosts` covers all suspects.
[[nodiscard]] std::string retest_command(const Part& part, const HostRunScore& score,
                                         std::span<const HostRunScore* const> healthy,
                                         const std::set<std::string>& suspect_hosts);

/// What would settle the bad trials of one stage: a host without a good trial gets a new partner that has one, and any
/// other bad trial is repeated.
[[nodiscard]] std::vector<PlacedTest> retests_for(const FleetTrials& fleet, const Attribution& attribution,
                                                  AcceptanceStage stage);

}  // namespace ringside
