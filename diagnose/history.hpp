#pragma once

// For `locate` on runs of several days: sets aside those that later runs have outdated, so that what broke last night
// is not outvoted by its past, and what was repaired is not blamed for it.

#include "diagnose/blame.hpp"

namespace ringside {

struct PresentState {
  std::vector<Observation> runs;  ///< that still describe the cluster
  std::vector<Finding> findings;  ///< on the others: repairs, faults that come and go, and a fall of the whole fleet
  std::map<std::string, std::string> slow_since;  ///< the date, for hosts that were healthy before it
};

/// What counts as one measurement, which a later one can outdate.
enum class Occasions : std::uint8_t {
  days,
  sittings  ///< runs without a long pause between them, also across midnight
};

/// Nothing unless all runs have dates, of more than one occasion.
[[nodiscard]] std::optional<PresentState> present_state(std::span<const Observation> runs, const Strictness& strictness,
                                                        Occasions occasions = Occasions::days);

}  // namespace ringside
