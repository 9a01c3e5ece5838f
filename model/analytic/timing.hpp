#pragma once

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

}  // namespace ringside
