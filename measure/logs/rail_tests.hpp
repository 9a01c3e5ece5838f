#pragma once

// perftest prints no host name, and prints each result twice: at the server and at the client.

#include <vector>

#include "measure/observation.hpp"

namespace ringside {

/// Completes the hosts of perftest's runs from the names of their files, and makes one run of the two ends of a test.
void join_rail_tests(std::vector<Observation>& runs);

}  // namespace ringside
