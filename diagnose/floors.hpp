#pragma once

// A contract's floors: the least busbw that a collective must reach, perhaps by the number of nodes.

#include <limits>
#include <span>

#include "measure/observation.hpp"

namespace ringside {

struct Floor {
  std::string text;                      ///< as it was given
  std::optional<Collective> collective;  ///< none for perftest
  int least_nodes = 1;
  int most_nodes = std::numeric_limits<int>::max();
  Bandwidth busbw;
};

/// "all_reduce=350", "all_reduce@2=350", "alltoall@4-16=40 GB/s", "alltoall@32+=30" or "rail=390 Gb/s". A bare number
/// is in GB/s. Refuses two floors of which neither is the narrower for some job.
[[nodiscard]] std::vector<Floor> parse_floors(std::span<const std::string> texts);

/// The one with the narrowest range of nodes among those that apply, or null.
[[nodiscard]] const Floor* floor_for(const Observation& run, std::span<const Floor> floors);

}  // namespace ringside
