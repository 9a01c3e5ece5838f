#pragma once

// Decides which hosts are at fault for the bad trials. A run is as slow as its slowest host, so a trial that went well
// clears all of its hosts, and a bad one counts against a host only if all the others in it are cleared.

#include "diagnose/trials.hpp"

namespace ringside {

struct Attribution {
  /// The trials of each host, by index.
  std::map<std::string, std::vector<std::size_t>> trials_of;
  /// For each host at fault, the bad trials that show it, those of the plainest test first.
  std::map<std::string, std::vector<std::size_t>> faults;
  /// By trial: the host at fault that explains it, or nothing.
  std::vector<std::string> explained_by;
  /// By test: whether every trial is bad, on several sets of hosts that have none in common.
  std::vector<bool> is_bad_everywhere;
};

[[nodiscard]] Attribution attribute(const FleetTrials& fleet);

}  // namespace ringside
