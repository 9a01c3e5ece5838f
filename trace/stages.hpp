#pragma once

// Sorts a job's ranks into those that do the same work: all of them, or in a pipeline those of one stage.

#include "trace/matching.hpp"

namespace ringside {

struct Stages {
  std::vector<std::vector<int>> ranks;  ///< as indices of the job's ranks; none is cut off
  bool is_pipeline = false;
  bool is_sure = true;  ///< false where the traces do not say who sends to whom, so that two stages may count as one
};

[[nodiscard]] Stages find_stages(const TracedJob& job, const Matching& matching);

}  // namespace ringside
