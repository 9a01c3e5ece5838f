#pragma once

// Plans the flow simulation of a call: its pipelining, its time resolution, and how much work it will be.

#include "model/background.hpp"

namespace ringside {

/// Cheap to construct, so a run that is too large can be refused before it starts.
struct CallPlan {
  struct StagePlan {
    StageCosts costs;
    int pieces = 1;        ///< into which its transfers are cut
    bool chained = false;  ///< some of them wait for others
  };

  /// With a `scale`, all its times and sizes are multiplied, so that it stands for so many calls in a row or a part of
  /// one.
  CallPlan(const JobCall& planned, const Parameters& parameters, double scale = 1);

  /// The amount of work, as --max-events counts it.
  [[nodiscard]] double events(double runs) const;
  /// The analytic engine's.
  [[nodiscard]] Seconds scaled_time() const { return analytic.total() * (size / call.size); }

  JobCall call;
  Bytes size;  ///< scaled
  Timing analytic;
  int channels = 1;
  std::vector<StagePlan> stages;
  double connections = 0;
  double transfers = 0;
  Seconds resolution{1};
};

/// How long the search for symmetries may go on, where the calls make so many transfers in all.
[[nodiscard]] int folding_passes(std::span<const CallPlan> calls, double transfers);

}  // namespace ringside
