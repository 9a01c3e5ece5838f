#pragma once

// The flow engine's event loop: a discrete-event simulation of a FlowSet.

#include <functional>
#include <optional>

#include "model/flow/flow_set.hpp"

namespace ringside {

/// A part of a program. Once the tasks that it waits for are done, it pauses, and then runs all jobs of its call. A
/// call that is still running takes its tasks in turn.
struct FlowTask {
  std::vector<int> waits_for;
  Seconds pause;
  std::optional<int> call;
};

struct SimulationOptions {
  std::vector<FlowTask> program{{.call = 0}};
  /// Events within so long of each other may happen together, at the time of the last.
  Seconds resolution{1e-12};
  /// Gets each message when it has been sent: its stream, and the times of its first and its last byte.
  std::function<void(StreamId, Seconds, Seconds)> on_message;
  /// Gets the number of messages since its last call, now and then.
  std::function<void(std::int64_t)> on_progress;
};

/// Jobs and resources are those of the graph, before any folding.
struct SimulationResult {
  /// Of its last run. The background has none.
  struct Job {
    Seconds end;
    /// By stage: how much longer it took than its busiest stream, which is the time that its pipeline took to fill.
    std::vector<Seconds> fills;
  };

  Seconds time;  ///< when the last task is done
  std::vector<Seconds> task_ends;
  std::vector<Job> jobs;
  std::vector<Bytes> carried;  ///< by resource, weights included
  std::int64_t messages = 0;
};

/// Times every message under max-min fair sharing. It is deterministic. Throws a std::logic_error on a deadlock.
[[nodiscard]] SimulationResult simulate(const FlowSet& set, const SimulationOptions& options);

}  // namespace ringside
