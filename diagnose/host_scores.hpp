#pragma once

// Peer comparison for `locate`: how much slower each run is than the healthy runs of the same job on other hosts.

#include "diagnose/matching.hpp"

namespace ringside {

/// One launch on known hosts, against the healthy launches of the same job.
struct HostRunScore {
  const Observation* run = nullptr;
  const RunCurve* curve = nullptr;  ///< null where it failed
  std::vector<std::string> hosts;   ///< sorted
  std::string rail;                 ///< the one NIC that it was told to use, if so
  int job = 0;
  double slowness = 0;            ///< infinite where it failed
  double noise = 0;               ///< the standard deviation of the slowness of healthy launches
  double degrees_of_freedom = 0;  ///< of the estimate of the noise
  bool has_peers = true;          ///< its job also ran on other hosts or rails
};

/// Scores each curve and each failed run, if it names its hosts. The runs and curves must outlive the result.
[[nodiscard]] std::vector<HostRunScore> score_host_runs(std::span<const Observation> runs,
                                                        std::span<const RunCurve> curves);

/// The variables by which tests of hosts limit a run on purpose: to the network, and to each of several rails in turn.
[[nodiscard]] std::vector<std::string> intended_variables(std::span<const HostRunScore> scores);

}  // namespace ringside
