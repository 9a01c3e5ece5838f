#pragma once

// Verifies that a schedule computes its collective, by executing it symbolically.

#include <optional>
#include <string>

#include "model/schedule/schedule.hpp"

namespace ringside {

/// Runs a schedule's transfers on multisets of (rank, share) and compares what each rank ends with against the
/// definition of the collective. Returns the first flaw, or nothing for a correct schedule: a contribution that is
/// lost, counted twice or misplaced is found, and so is a block sent before it is held. Memory grows as ranks cubed.
[[nodiscard]] std::optional<std::string> find_flaw(const Schedule& schedule);

}  // namespace ringside
