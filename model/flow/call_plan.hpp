#pragma once

#include "model/background.hpp"

namespace ringside {

/// How a call will be simulated, and how much work that is. Working it out takes no time to speak of.
struct CallPlan {
  struct StagePlan {
    StageCosts costs;
    int pieces = 1;        ///< into which its transfers are cut
    bool chained = false;  ///< some of them wait for others
  };

  CallPlan(const JobCall& planned, const Parameters& parameters);

  JobCall call;
  Timing analytic;
  int channels = 1;
  std::vector<StagePlan> stages;
  double connections = 0;
  double transfers = 0;
  Seconds resolution{1};
};

}  // namespace ringside
