#pragma once

// `capacity` without a workload: the bus bandwidth of each design, by message size and number of nodes.

#include "capacity/study.hpp"

namespace ringside {

struct BandwidthPoint {
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  int ranks = 1;  ///< of one group
  Bytes size;
  CallTime call;

  [[nodiscard]] Bandwidth bus_rate(Seconds time) const { return bus_bandwidth(collective, size, time, ranks); }
};

struct BandwidthDesign {
  Choices choices;
  Bill bill;
  int ranks_per_node = 1;
  std::vector<BandwidthPoint> points;  ///< by nodes, then collective, then size
  std::string infeasible_reason;       ///< why there are none
};

/// The scenario's job under every combination of values. Unless the nodes are among those, it runs on 1, 2, 4 and so on
/// up to all of the job's.
[[nodiscard]] std::vector<BandwidthDesign> study_bandwidth(StudyRequest request, Warnings& warnings);

}  // namespace ringside
