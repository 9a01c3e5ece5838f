#pragma once

#include "calibrate/run_curve.hpp"
#include "diagnose/changes.hpp"

namespace ringside {

using RunCurves = std::vector<const RunCurve*>;

/// The launches of one job on each side of a comparison. Either side may be empty.
struct Match {
  std::string name;
  RunCurves before;
  RunCurves after;
  bool is_host_subset = false;  ///< those on one set of hosts, out of a job that is also matched whole

  [[nodiscard]] bool has_both_sides() const { return !before.empty() && !after.empty(); }
};

/// Sorts trials into jobs: by collective, ranks, nodes and arithmetic, and by library where all runs say.
[[nodiscard]] std::vector<RunCurves> sort_into_jobs(const RunCurves& curves);

/// Settings are what may have changed, so they part a job only where both sides hold the same several.
[[nodiscard]] std::vector<Match> match_jobs(const RunCurves& before, const RunCurves& after);

/// Its launches on each named set of hosts; none where all ran on the same.
[[nodiscard]] std::vector<Match> split_by_hosts(const Match& match);

/// The names of the settings on which some of these disagree.
[[nodiscard]] std::set<std::string> varying_settings(const RunCurves& curves);

[[nodiscard]] RunCurves pointers_to(std::span<const RunCurve> curves);
[[nodiscard]] Runs runs_of(const RunCurves& curves);

}  // namespace ringside
