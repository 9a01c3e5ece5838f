#pragma once

// The result of one message size, as a row of nccl-tests' table.

#include <array>
#include <optional>

#include "measure/observation.hpp"
#include "workers/common/call.hpp"

namespace ringside {

struct Row {
  struct Half {
    Seconds time;
    std::optional<std::int64_t> wrong;  ///< elements, over all ranks; none where it was not checked
    Batches batches;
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
