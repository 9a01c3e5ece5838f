#pragma once

// Turns the schedules of calls into the flow simulation's streams, with their routes and dependencies.

#include "model/flow/call_plan.hpp"
#include "model/flow/flow_set.hpp"

namespace ringside {

/// Who sends a stream to whom.
struct StreamLabel {
  int call = 0;
  int group = 0;
  Endpoint from;
  Endpoint to;
  int stripe = 0;
};

/// The transfers of some calls as streams over their routes.
struct CallStreams {
  FlowSet set;  ///< with a job for each group of each call; those of all but the first call repeat
  std::vector<std::optional<LinkId>> links;  ///< by resource; none for a resource that limits a rank's sending
  std::vector<StreamLabel> labels;           ///< by stream, if they were asked for
};

/// The calls are on one cluster.
[[nodiscard]] CallStreams make_streams(std::span<const CallPlan> calls, bool with_labels);

}  // namespace ringside
