#pragma once

#include "model/analytic/compile.hpp"
#include "model/analytic/timing.hpp"

namespace ringside {

/// What the hardware and the library charge for a stage, before any sharing of links. It lets the flow engine work
/// with the same fitted parameters as the analytic one.
struct StageCosts {
  Timing timing;    ///< the analytic engine's
  Seconds startup;  ///< before the first transfer
  /// From a message's last byte until its receiver can pass it on.
  PerTransport<Seconds> hop;
  /// Whether a ring's connection also waits that long itself, before its next message.
  bool stalls = false;
  /// The share of a healthy link's line rate that payload gets.
  PerLinkClass<double> efficiency;
  /// The least time in which a GPU's channels, or a process, send their part.
  Seconds pace;
  /// The parts in which a pipeline passes a message on.
  double pieces = 1;
  /// The share of a pipeline's filling that the next call does not hide.
  double exposed_fill = 1;
};

/// The load that stands for a class of link: the first that the stage has of it, or else one that goes one way.
[[nodiscard]] inline ClassLoad typical_load(const Stage& stage, LinkClass link) {
  const auto load = std::ranges::find(stage.loads, link, &ClassLoad::link_class);
  if (load != stage.loads.end()) return *load;
  return {.link_class = link, .line_rate = gigabytes_per_second(1), .share = 1};
}

}  // namespace ringside
