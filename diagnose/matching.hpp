#pragma once

// Groups runs into jobs, and pairs the jobs of the two sides of a comparison.

#include "calibrate/run_curve.hpp"
#include "diagnose/changes.hpp"

namespace ringside {

using RunCurves = std::vector<const RunCurve*>;

/// The launches of one job on each side of a comparison. Either side may be empty.
struct Match {
  std::string name;
  RunCurves before;
  RunCurves after;
  bool is_host_subset = false;  ///< only one set of hosts, of a job that is also matched as a whole

  [[nodiscard]] bool has_both_sides() const { return !before.empty() && !after.empty(); }
};

/// Groups curves by collective, ranks, nodes, datatype, reduction and the test's options, and by library if every run
/// names its own.
[[nodiscard]] std::vector<RunCurves> sort_into_jobs(const RunCurves& curves);

/// A changed setting may be the very thing under test, so settings split a job only where both sides ran the same
/// variants, such as two values of NCCL_ALGO.
[[nodiscard]] std::vector<Match> match_jobs(const RunCurves& before, const RunCurves& after);

/// One match for each named set of hosts; none if all launches ran on the same hosts.
[[nodiscard]] std::vector<Match> split_by_hosts(const Match& match);

/// The names of the settings on which some of these disagree.
[[nodiscard]] std::set<std::string> varying_settings(const RunCurves& curves);

[[nodiscard]] RunCurves pointers_to(std::span<const RunCurve> curves);
[[nodiscard]] Runs runs_of(const RunCurves& curves);

}  // namespace ringside
