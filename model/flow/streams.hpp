#pragma once

// Turns the schedules of calls into the flow simulation's streams, with their routes and dependencies.

#include "model/flow/call_plan.hpp"
#include "model/flow/flow_graph.hpp"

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
  FlowGraph graph;  ///< with a job for each group of each call
  /// By resource, up to the last that is not only the background's; none for one that limits a rank's sending.
  std::vector<std::optional<LinkId>> links;
  std::vector<StreamLabel> labels;  ///< by stream, if they were asked for
};

/// The calls are on one cluster. Those after the first `own_calls` are the background.
[[nodiscard]] CallStreams make_streams(std::span<const CallPlan> calls, int own_calls, bool with_labels);

}  // namespace ringside
