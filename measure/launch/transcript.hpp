#pragma once

// Builds a run from what one launch prints and how it exits, and finds the cause if it failed.

#include <deque>

#include "measure/launch/plan.hpp"
#include "measure/launch/process.hpp"
#include "measure/logs/debug_lines.hpp"
#include "measure/records.hpp"

namespace ringside {

/// Why Ringside ended a launch: a timeout or a signal.
struct Stop {
  Status status = Status::timeout;
  std::string cause;
};

class LaunchOutputReader {
 public:
  LaunchOutputReader(const Test& test, std::string command);

  /// Returns whether the run changed.
  bool read(std::string_view line);
  void finish(const Ending& ending, const std::optional<Stop>& stop);

  /// Until `finish`, the requested job fills in what the worker has not reported.
  [[nodiscard]] const Observation& run() const { return run_; }
  /// The worker's reason for not starting, if it gave one.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  /// Whether that reason was a usage error, and so says nothing about the cluster.
  [[nodiscard]] bool is_usage_error() const { return misused_; }

 private:
  bool take_record(const std::string& json);
  void remember(std::string_view line);
  void judge_failure(const Ending& ending);

  const Test& test_;
  Observation run_;
  bool has_record_ = false;
  bool lost_record_ = false;
  RecordAssembler assembler_;
  NcclDebugInfo debug_;
  std::deque<std::string> last_lines_;
  std::optional<Stop> first_failure_;
  std::string refusal_;
  bool misused_ = false;
};

}  // namespace ringside
