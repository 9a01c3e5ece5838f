#pragma once

// Copies of one run would look like repeats that agree perfectly, and so make any change significant.

#include "measure/observation.hpp"

namespace ringside {

/// Of runs with the same job, hosts, settings, date and times, keeps the first, and warns of the others.
void drop_copies(std::vector<Observation>& runs, Warnings& warnings);

}  // namespace ringside
