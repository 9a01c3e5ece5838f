#pragma once

// The likely causes of a run that is slower than the same test on other hosts, or that failed where those did not.

#include "diagnose/expectation.hpp"
#include "diagnose/host_scores.hpp"

namespace ringside {

/// `healthy` are the runs of all jobs that nothing is wrong with. `expectations` may be null.
[[nodiscard]] std::vector<Cause> host_causes(const HostRunScore& bad, double slowness,
                                             std::span<const HostRunScore* const> healthy, Expectations* expectations);

}  // namespace ringside
