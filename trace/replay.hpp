#pragma once

// Runs one traced step again in the flow engine, with the trace's compute and order of calls, and simulated transfers.

#include <iosfwd>

#include "trace/analysis.hpp"

namespace ringside {

/// How long the compute waits for the transfers of the calls that have a price.
struct ReplayedStep {
  struct Waiting {
    Seconds together;
    Seconds apart;  ///< if no call slowed another
  };

  int rank = 0;
  int step = 0;
  int calls = 0;
  Seconds measured;
  bool includes_late_ranks = false;  ///< some calls lack a rank's trace, so the waiting for it cannot be taken out
  Waiting simulated;
  std::optional<Waiting> on_other_hardware;
};

/// Follows the last step of the rank with the most time in transfers. Requires hardware. Warns, and returns nothing,
/// where the traces lack what that takes.
[[nodiscard]] std::optional<ReplayedStep> replay_step(const TraceAnalysis& analysis, std::ostream& progress,
                                                      Warnings& warnings);

}  // namespace ringside
