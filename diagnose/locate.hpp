#pragma once

// Finds the slow or failing hosts, rails and switches of a cluster from runs on its parts: the `locate` command.

#include "diagnose/blame.hpp"
#include "diagnose/coverage.hpp"

namespace ringside {

struct LocatedSuspect {
  Part part;
  std::optional<double> slowness;  ///< the median of its slow runs
  int slow = 0;
  int failed = 0;
  int healthy = 0;
  std::vector<Part> rivals;  ///< other parts that explain the same runs equally well
  std::string next_test;     ///< a command that confirms it, or tells it from its rivals
};

struct Location {
  std::vector<LocatedSuspect> suspects;  ///< the likeliest first
  std::vector<std::string> tested;
  std::vector<std::string> not_tested;
  std::vector<Finding> findings;
  Coverage coverage;
};

/// What is known of the cluster besides the runs.
struct Fleet {
  std::vector<std::string> hosts;  ///< that should have been tested
  Leaves leaves;
  Expectations* expectations = nullptr;  ///< with them, a fleet that is slow as a whole shows too
};

/// What to do about these runs, which name no hosts.
[[nodiscard]] std::string nameless_text(std::span<const std::string> runs);

/// Where the runs are of several days, it judges the present state.
[[nodiscard]] Location locate(std::span<const Observation> runs, const Fleet& fleet, const Strictness& strictness);

}  // namespace ringside
