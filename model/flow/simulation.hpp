#pragma once

// The flow engine's event loop: a discrete-event simulation of a FlowSet.

#include <functional>

#include "model/flow/flow_set.hpp"

namespace ringside {

struct SimulationOptions {
  /// Events within so long of each other may happen together, at the time of the last.
  Seconds resolution{1e-12};
  /// Gets each message when it has been sent: its stream, and the times of its first and its last byte.
  std::function<void(StreamId, Seconds, Seconds)> on_message;
  /// Gets the number of messages since its last call, now and then.
  std::function<void(std::int64_t)> on_progress;
};

struct SimulationResult {
  Seconds time;               ///< when the last job that does not repeat is done
  std::vector<Seconds> ends;  ///< by job, for those that do not repeat
  /// By stage: how much longer it took than its busiest stream, which is the time that its pipeline took to fill.
  std::vector<Seconds> fills;
  std::vector<Bytes> carried;  ///< by resource, weights included
  std::int64_t messages = 0;
};

/// Times every message under max-min fair sharing. It is deterministic. Throws a std::logic_error on a deadlock.
[[nodiscard]] SimulationResult simulate(const FlowSet& set, const SimulationOptions& options);

}  // namespace ringside
