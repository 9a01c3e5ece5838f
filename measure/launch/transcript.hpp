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

/// What a launch was asked to do.
struct RequestedLaunch {
  Observation run;  ///< as far as it is known before it starts
  int processes = 1;
  int threads = 1;
};

/// `environment` is the launcher's.
[[nodiscard]] RequestedLaunch as_requested(const Test& test, const Variables& environment);

/// Takes a worker's records, or else the table of any benchmark.
class LaunchOutputReader {
 public:
  explicit LaunchOutputReader(RequestedLaunch requested) : requested_{std::move(requested)}, run_{requested_.run} {}

  /// Returns whether the run changed.
  bool read(std::string_view line);
  /// Reads the table so far, unless it has not grown or that would take much of the time. Returns whether it did.
  bool catch_up();
  void finish(const Ending& ending, const std::optional<Stop>& stop);

  /// Until `finish`, the requested job fills in what has not been reported.
  [[nodiscard]] const Observation& run() const { return run_; }
  /// The worker's reason for not starting, if it gave one.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  /// Whether that reason was a usage error, and so says nothing about the cluster.
  [[nodiscard]] bool is_usage_error() const { return misused_; }

 private:
  bool take_record(const std::string& json);
  void take_table();
  void take_hosts(Observation& next) const;
  void remember(std::string_view line);
  void take_signal(const Ending& ending);
  void judge_failure(const Ending& ending);
  void check_ranks();

  RequestedLaunch requested_;
  Observation run_;
  std::string text_;  ///< all but records and NCCL's debug messages
  std::size_t length_read_ = 0;
  Throttle reading_;
  std::set<int> named_signals_;
  bool has_record_ = false;
  bool has_result_ = false;
  bool lost_record_ = false;
  RecordAssembler assembler_;
  NcclDebugInfo debug_;
  std::deque<std::string> last_lines_;
  std::optional<Stop> first_failure_;
  std::string refusal_;
  bool misused_ = false;
};

}  // namespace ringside
