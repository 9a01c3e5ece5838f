#pragma once

#include <set>

#include "diagnose/blame.hpp"

namespace ringside {

/// A command like `score` that confirms a suspect. Its pairs among the suspect's hosts and two good ones tell a host
/// from a pair, and either from a switch. `healthy` starts with the fastest, and `suspect_hosts` are the hosts of all
/// suspects.
[[nodiscard]] std::string retest_command(const Part& part, const HostRunScore& score,
                                         std::span<const HostRunScore* const> healthy,
                                         const std::set<std::string>& suspect_hosts);

}  // namespace ringside
