#pragma once

// The model's part in tuning: which settings are worth measuring.

#include "tune/targets.hpp"
#include "tune/variables.hpp"

namespace ringside {

struct Proposal {
  Variables setting;
  Bytes from;  ///< with `to`, the sizes around its largest predicted gain
  Bytes to;
  double gain = 0;       ///< over those
  double deviation = 0;  ///< of that gain
  /// The mean share of the target's time that it saves, given the model's error, and used only where it wins.
  double expected_saving = 0;
};

struct Proposals {
  TuningTarget target;
  std::vector<Proposal> best;  ///< the most promising first; the last may be worth a launch, but no mention
  std::size_t considered = 0;
  Seconds time;  ///< of the target's calls in a workload's step, as the library makes them
};

[[nodiscard]] Proposals propose(const TuningTarget& target, const Scenario& scenario,
                                const std::optional<Calibration>& calibration, Warnings& warnings);

}  // namespace ringside
