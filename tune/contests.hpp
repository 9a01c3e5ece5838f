#pragma once

// Sorts measured runs into contests: one job, launched with the default and with other settings.

#include "calibrate/run_curve.hpp"
#include "tune/variables.hpp"

namespace ringside {

struct Contestant {
  Variables setting;  ///< how it differs from the default
  std::vector<RunCurve> launches;
  std::string failure;  ///< of a run with this setting or a part of it, which bars it; empty if there was none
};

struct Contest {
  Backend backend = Backend::nccl;
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  int ranks = 1;
  std::vector<RunCurve> usual;  ///< the default's launches; at least one
  std::vector<Contestant> others;
  /// Another contest of this job, with another datatype or release, makes its rules. This one can only veto them.
  bool is_witness = false;
};

struct FailedSetting {
  Variables setting;
  const Observation* run = nullptr;
};

struct Contests {
  std::vector<Contest> all;
  std::vector<FailedSetting> failed;  ///< the default too, as no variables
};

/// The status of a failed run with this setting, a part of it or more than it; empty if there is none. A crash or wrong
/// results count for every collective. Any other failure may only mean that one lacks the algorithm.
[[nodiscard]] std::string failure_of(const Variables& setting, Collective collective,
                                     std::span<const FailedSetting> failed);

/// The default is the runs that agree with `intended` in the tuned variables, or else those that force no choice.
/// Runs that cannot take part get a warning. They must outlive the result.
[[nodiscard]] Contests contests_in(std::span<const Observation> runs, const Variables& intended, Warnings& warnings);

}  // namespace ringside
