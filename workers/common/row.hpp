#pragma once

// The result of one message size, as a row of nccl-tests' table.

#include <array>
#include <optional>
#include <vector>

#include "measure/observation.hpp"
#include "workers/common/call.hpp"

namespace ringside {

struct Row {
  struct Half {
    Seconds time;
    std::optional<std::int64_t> wrong;  ///< elements, over all ranks; none where it was not checked
    Batches batches;
    Seconds enqueue_time;                   ///< of a call, in the first thread
    std::vector<double> iteration_seconds;  ///< of single calls on the first GPU, if they were asked for
  };

  Call call;
  std::array<Half, 2> halves;  ///< out of place, then in place

  [[nodiscard]] Bandwidth algbw(const Half& half) const {
    return algorithm_bandwidth(call.collective, bytes(call.span()), half.time, call.ranks);
  }
  [[nodiscard]] Bandwidth busbw(const Half& half) const {
    return bus_bandwidth(call.collective, bytes(call.span()), half.time, call.ranks);
  }
};

}  // namespace ringside
