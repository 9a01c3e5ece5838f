#pragma once

// Writes the `measure` command that confirms or clears a suspect of `locate`.

#include <set>

#include "diagnose/blame.hpp"

namespace ringside {

/// A command that repeats the test of `score` on the suspect's hosts and two good ones. Its pairs tell a bad host from
/// a bad pair, and either from a bad switch. `healthy` is sorted fastest first; `suspect_hosts` covers all suspects.
[[nodiscard]] std::string retest_command(const Part& part, const HostRunScore& score,
                                         std::span<const HostRunScore* const> healthy,
                                         const std::set<std::string>& suspect_hosts);

}  // namespace ringside
