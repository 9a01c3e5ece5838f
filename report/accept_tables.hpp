#pragma once

// The tables of `accept`: the hosts, the tests with their standards, and the runs behind each failure.

#include "api/commands.hpp"
#include "core/document.hpp"

namespace ringside {

/// Also "not tested".
[[nodiscard]] std::string verdict_text(PartVerdict verdict);

[[nodiscard]] Table accepted_hosts_table(const Acceptance& acceptance, const Leaves& leaves);
[[nodiscard]] Table fleet_tests_table(const Acceptance& acceptance);
[[nodiscard]] Table evidence_table(const Acceptance& acceptance);

}  // namespace ringside
