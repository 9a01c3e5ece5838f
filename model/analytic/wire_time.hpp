#pragma once

#include <algorithm>

#include "model/analytic/compile.hpp"

namespace ringside {

/// The time that a schedule keeps the busiest links of a class at their line rate.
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
