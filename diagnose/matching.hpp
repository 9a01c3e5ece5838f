#pragma once

#include "diagnose/changes.hpp"
#include "diagnose/trial.hpp"

namespace ringside {

using Trials = std::vector<const Trial*>;

/// The launches of one job on each side of a comparison. Either side may be empty.
struct Match {
  std::string name;
  Trials before;
  Trials after;
  bool is_part = false;  ///< those on one set of hosts, out of a job that is also matched whole

  [[nodiscard]] bool has_both_sides() const { return !before.empty() && !after.empty(); }
};

/// Sorts trials into jobs: by collective, ranks, nodes and arithmetic, and by library where all runs say.
[[nodiscard]] std::vector<Trials> sort_into_jobs(const Trials& trials);

/// Settings are what may have changed, so they part a job only where both sides hold the same several.
[[nodiscard]] std::vector<Match> match_jobs(const Trials& before, const Trials& after);

/// Its launches on each named set of hosts; none where all ran on the same.
[[nodiscard]] std::vector<Match> parts_by_hosts(const Match& match);

/// The names of the settings on which some of these disagree.
[[nodiscard]] std::set<std::string> varying_settings(const Trials& trials);

[[nodiscard]] Trials pointers_to(std::span<const Trial> trials);
[[nodiscard]] Runs runs_of(const Trials& trials);

}  // namespace ringside
