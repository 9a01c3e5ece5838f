#pragma once

// The flow engine (`--engine flow`): times a call by simulating every transfer under max-min fair sharing of links.

#include "model/flow/streams.hpp"

namespace ringside {

/// A link's part in a simulated call.
struct LinkActivity {
  BusiestLink link;  ///< with the other jobs' traffic
  double busy = 0;   ///< the share of the call's time that this takes at its usable rate
};

/// One message as it was sent.
struct TracedTransfer {
  StreamId stream = 0;
  Seconds start;
  Seconds end;
  Bytes size;
};

struct FlowResult {
  Timing timing;
  std::int64_t transfers = 0;
  /// Busiest first. Of links that carry just the same transfers, only the tightest is listed.
  std::vector<LinkActivity> links;
  std::vector<TracedTransfer> trace;  ///< if it was asked for
  std::vector<StreamLabel> labels;    ///< by stream, for the trace
};

/// Simulates one call beside the scenario's other jobs. The arguments must outlive it. Runs may be concurrent.
class FlowRun {
 public:
  FlowRun(const JobCall& call, const Background& background, const Parameters& parameters);

  /// Exact for a job that is alone; the other jobs' part is estimated from the analytic times.
  [[nodiscard]] double transfers() const { return transfers_; }
  [[nodiscard]] double connections() const { return connections_; }
  /// The amount of work, as --max-events counts it.
  [[nodiscard]] double events() const { return events_; }

  /// `on_progress` gets the number of transfers since its last call.
  [[nodiscard]] FlowResult simulate(bool traced = false,
                                    const std::function<void(std::int64_t)>& on_progress = nullptr) const;

 private:
  const Parameters& parameters_;
  std::vector<CallPlan> calls_;
  double transfers_ = 0;
  double connections_ = 0;
  double events_ = 0;
};

}  // namespace ringside
