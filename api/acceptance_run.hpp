#pragma once

// Runs the plan `accept`, each stage of which depends on the results so far.

#include <iosfwd>

#include "diagnose/expectation.hpp"
#include "measure/launch/session.hpp"

namespace ringside {

/// Each host alone, then pairs of those that can run, then the leaves and the whole fabric of those that have not
/// failed. After each stage, what is in doubt is tested again. `expectations` may be null.
void run_acceptance(const Request& request, Expectations* expectations, Session& session, std::ostream& progress);

}  // namespace ringside
