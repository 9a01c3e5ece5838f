#pragma once

// Turns proven gains into rules: which setting to use for which calls.

#include <set>

#include "tune/wins.hpp"

namespace ringside {

struct TuningRule {
  Backend backend = Backend::nccl;
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  int ranks = 1;
  Bytes from;  ///< with `to`, measured sizes; both are included
  Bytes to;
  Variables setting;
  ForcedChoice choice;
  double gain = 0;  ///< the mean over its sizes
  double error = 0;
  std::size_t launches = 0;  ///< of the setting
  std::string nccl;          ///< the release that ran them, if it is known
};

struct Tuning {
  std::vector<TuningRule> rules;
  /// For each collective, one setting that does as well as the rules and loses at no size of any job. Empty unless
  /// every collective with a rule has one.
  std::map<Collective, Variables> throughout;
  std::vector<TuningRule> unproven;  ///< gains that look real, and need more launches
  std::vector<TuningRule>
      unusable;  ///< proven gains of settings that hold for a whole job, and are not the best throughout
  Bytes smallest{largest_size};  ///< with the next two, what was compared
  Bytes largest;
  std::set<int> ranks;
  std::size_t compared = 0;     ///< pairs of a setting and a size
  bool has_barred_win = false;  ///< a setting won, but failed elsewhere or lost on a job that a rule would hit too
  double resolution = 0;        ///< a smaller gain would not even look real, at the median size

  /// Nothing won, but that does not speak for the default.
  [[nodiscard]] bool is_too_noisy() const;
};

/// Before 2.24, NCCL_ALGO and NCCL_PROTO cannot name a collective. An unknown release is taken to be newer.
[[nodiscard]] bool has_lists_by_collective(const TuningRule& rule);

[[nodiscard]] Tuning tuning_from(std::span<const Standings> standings);

}  // namespace ringside
