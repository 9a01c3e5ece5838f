#pragma once

// NCCL's rules for how many channels a communicator has, how many a call uses, and the slices that they send.

#include "model/algorithms/algorithm.hpp"
#include "model/nccl/graphs.hpp"

namespace ringside {

/// How one call cuts up its data.
struct Slicing {
  Protocol protocol = Protocol::simple;
  int channels = 1;  ///< CUDA blocks at work on the busiest GPU
  Bytes slice;       ///< what one of them hands to a peer at a time
  int heads = 1;     ///< how many slices it hands out side by side, one for each head
};

[[nodiscard]] constexpr int most_channels(NcclVersion version) { return version.since(25) ? 64 : 32; }

class ChannelRules {
 public:
  ChannelRules(const NcclGraphs& graphs, const NcclSettings& settings, const GpuPreset& host);

  /// The most that an algorithm can use.
  [[nodiscard]] int channels(Algorithm algorithm) const;

  [[nodiscard]] double network_tree_share(Protocol protocol) const { return network_tree_share_[protocol]; }

  [[nodiscard]] bool is_full_ring_slice(Bytes slice) const { return slice >= 2 * slot_; }

  /// For a native algorithm. `message` is the largest that a hop carries, before it is divided among channels.
  [[nodiscard]] Slicing slice_collective(Option option, Collective collective, Bytes size, Bytes message) const;
  /// For a group of sends and receives, in which the busiest GPU has `peers` of `message` each.
  [[nodiscard]] Slicing slice_sends(Collective collective, Bytes message, int peers) const;

 private:
  /// The channels of one send.
  struct PerPeer {
    int least = 1;
    int most = 1;
  };

  [[nodiscard]] int active_channels(Option option, Collective collective, Bytes size) const;
  [[nodiscard]] Bytes largest_slice(Option option, Collective collective, Bytes per_channel) const;

  int ranks_;
  int islands_;
  int heads_;
  int channels_;
  int nvls_channels_;
  int send_channels_;
  PerPeer per_peer_;
  PerPeer per_sendrecv_peer_;
  Bytes slot_;
  Bytes send_chunk_;
  Bytes nvls_chunk_;
  Bytes nvls_tree_chunk_;
  Bytes simple_ring_threshold_;
  Bytes least_traffic_;
  PerProtocol<double> network_tree_share_;
};

}  // namespace ringside
