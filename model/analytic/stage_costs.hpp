#pragma once

// A stage's latencies and rates before any sharing of links. The analytic engine hands them to the flow engine, so that
// both use the same fitted parameters.

#include "model/analytic/compile.hpp"
#include "model/analytic/timing.hpp"

namespace ringside {

struct StageCosts {
  Timing timing;    ///< the analytic engine's
  Seconds startup;  ///< before the first transfer
  /// From a message's last byte until its receiver can pass it on.
  PerTransport<Seconds> hop;
  /// The share of a healthy link's line rate that payload gets.
  PerLinkClass<double> efficiency;
  /// The least time that the busiest GPU's channels, or an MPI process, need to send their part, however fast the links
  /// are.
  Seconds pace;
  /// Each connection has threads of its own for that, as in a tree, whose kernel reduces and broadcasts side by side.
  bool is_paced_by_connection = false;
  /// The same for the CPU that posts a GPU's sends to the network.
  Seconds network_pace;
  /// Into how many pieces a pipeline cuts a message.
  double pieces = 1;
  /// The share of a pipeline's filling that the next call does not hide.
  double exposed_fill = 1;
};

/// The stage's first load on a class of link or, if it has none, a nominal one-way load.
[[nodiscard]] inline ClassLoad typical_load(const Stage& stage, LinkClass link) {
  const auto load = std::ranges::find(stage.loads, link, &ClassLoad::link_class);
  if (load != stage.loads.end()) return *load;
  return {.link_class = link, .line_rate = gigabytes_per_second(1), .share = 1};
}

}  // namespace ringside
