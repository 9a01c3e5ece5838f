#pragma once

#include <deque>

#include "measure/launch/plan.hpp"
#include "measure/launch/process.hpp"
#include "measure/logs/debug_lines.hpp"
#include "measure/records.hpp"

namespace ringside {

/// Why a launch was ended from outside.
struct Stop {
  Status status = Status::timeout;
  std::string cause;
};

/// Makes a run of what one launch prints, and of how it ends.
class Transcript {
 public:
  Transcript(const Test& test, std::string command);

  /// Returns whether the run changed.
  bool read(std::string_view line);
  void finish(const Ending& ending, const std::optional<Stop>& stop);

  /// Until it is finished, what was asked for stands in for what the worker has not said.
  [[nodiscard]] const Observation& run() const { return run_; }
  /// The worker's reason for not starting, if it gave one.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  /// Whether that lay in the request, and says nothing about the cluster.
  [[nodiscard]] bool was_misused() const { return misused_; }

 private:
  bool take_record(const std::string& json);
  void remember(std::string_view line);
  void judge_failure(const Ending& ending);

  const Test& test_;
  Observation run_;
  bool has_record_ = false;
  bool lost_record_ = false;
  RecordAssembler assembler_;
  DebugFacts debug_;
  std::deque<std::string> last_lines_;
  std::optional<Stop> first_failure_;
  std::string refusal_;
  bool misused_ = false;
};

}  // namespace ringside
