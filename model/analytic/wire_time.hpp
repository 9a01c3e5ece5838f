#pragma once

// The lower bound that one class of link puts on a call's time.

#include <algorithm>

#include "model/analytic/compile.hpp"

namespace ringside {

/// The sum over stages of bytes / line rate on the class's busiest link, faults included.
[[nodiscard]] inline Seconds wire_time(const CompiledSchedule& schedule, LinkClass link, Bytes size) {
  Seconds total;
  for (const Stage& stage : schedule.stages) {
    Seconds longest;
    for (const ClassLoad& load : stage.loads) {
      if (load.link_class == link) longest = std::max(longest, size * load.share / (load.line_rate * load.health));
    }
    total += longest;
  }
  return total;
}

}  // namespace ringside
