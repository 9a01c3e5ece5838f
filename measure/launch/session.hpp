#pragma once

// Runs the launches of a plan, and gathers their runs.

#include <functional>

#include "measure/launch/launcher.hpp"
#include "measure/launch/progress.hpp"

namespace ringside {

struct SessionOptions {
  Launcher launcher;
  Seconds timeout;  ///< for one launch
  /// Gets all runs so far whenever one has changed, unless that would take a large part of the time.
  std::function<void(std::span<const Observation>)> save;
  bool owns_process = false;  ///< see Supervision
};

struct SessionResult {
  std::vector<Observation> runs;     ///< one for each launch that was started, in the plan's order
  std::vector<std::string> refused;  ///< the tests that a worker cannot run as asked, with the reason; they are no runs
  int interruption = 0;              ///< the signal that ended it early
};

/// Launches each test once, whatever becomes of it, and leaves no process behind. Throws an InputError where the
/// workers refuse all tests, or the first while it runs alone.
[[nodiscard]] SessionResult run_plan(std::span<const Round> rounds, const SessionOptions& options, Progress& progress);

}  // namespace ringside
