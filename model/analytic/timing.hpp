#pragma once

// The predicted time of one call, split into launch, latency, transfer and reduction, with its bottleneck.

#include <optional>

#include "model/algorithms/algorithm.hpp"
#include "topology/topology.hpp"

namespace ringside {

enum class Bottleneck : std::uint8_t { launch, latency, link, channels, messages, memory };
inline constexpr Names<Bottleneck, 6> bottleneck_names{"bottleneck",
                                                       {"launch", "latency", "link", "channels", "messages", "memory"}};

/// The link that takes longest to carry its part.
struct BusiestLink {
  LinkId link = 0;
  Bytes carried;
  Bandwidth usable;  ///< for payload, under the protocol
};

/// One call's time, in parts that add up to it.
struct Timing {
  Seconds launch;    ///< what the host adds, where it cannot queue calls as fast as the GPUs finish them
  Seconds latency;   ///< kernel start, hops, and the filling of the pipeline, as far as the transfer does not hide them
  Seconds transfer;  ///< moving the bytes through the tightest limit
  Seconds reduction;  ///< what reducing them adds
  Seconds wire;       ///< the busiest links at their line rates, which nothing can beat
  Protocol protocol = Protocol::simple;
  int channels = 0;
  Bottleneck limit = Bottleneck::launch;       ///< of the transfer
  Bottleneck bottleneck = Bottleneck::launch;  ///< of the whole call
  std::optional<BusiestLink> busiest;

  [[nodiscard]] Seconds total() const { return launch + latency + transfer + reduction; }
};

/// Adds up stages that run one after another. Protocol, channels and limit are those of the longest stage.
class StageSum {
 public:
  void add(const Timing& stage) {
    if (stage.total() > longest_.total()) longest_ = stage;
    sum_.latency += stage.latency;
    sum_.transfer += stage.transfer;
    sum_.reduction += stage.reduction;
    sum_.wire += stage.wire;
  }

  [[nodiscard]] Timing timing() const {
    Timing timing = sum_;
    timing.protocol = longest_.protocol;
    timing.channels = longest_.channels;
    timing.busiest = longest_.busiest;
    timing.limit = longest_.limit;
    timing.bottleneck = sum_.latency > sum_.transfer + sum_.reduction ? Bottleneck::latency : longest_.limit;
    return timing;
  }

 private:
  Timing sum_;
  Timing longest_;
};

}  // namespace ringside
