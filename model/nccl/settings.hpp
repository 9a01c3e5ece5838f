#pragma once

// NCCL's version, and what its environment variables come to on a cluster.

#include <algorithm>
#include <optional>

#include "model/nccl/aws_plugin.hpp"
#include "model/nccl/choice_lists.hpp"
#include "model/routing/transport_rules.hpp"
#include "topology/cluster.hpp"

namespace ringside {

/// NCCL's default for NCCL_BUFFSIZE.
inline constexpr Bytes default_buffer_size = mebibytes(4);

/// Whether a ring may leave a host by another NIC than it entered, in the order of NCCL_CROSS_NIC's values.
enum class CrossNic : std::uint8_t { never, freely, if_faster };

/// Bounds that variables put on a number of channels.
struct ChannelLimits {
  std::optional<int> least;
  std::optional<int> most;

  /// The lower bound wins.
  [[nodiscard]] int apply(int channels) const {
    return std::max(std::min(channels, most.value_or(channels)), least.value_or(1));
  }
};

struct NcclSettings {
  NcclVersion version = newest_nccl;
  ChoiceList algorithms;
  ChoiceList protocols;
  ChannelLimits channel_limits;
  ChannelLimits block_limits;  ///< the *_CTAS variables alone, which also bind NVLS
  std::optional<int> nvls_channels;
  std::optional<int> channels_per_network_peer;
  std::optional<int> most_send_peers;
  bool nvls = true;
  bool collnet = false;
  CrossNic cross_nic = CrossNic::if_faster;
  Bytes buffer_size = default_buffer_size;
  std::optional<Bytes> network_send_chunk;
  std::optional<Bytes> nvls_chunk;
  std::optional<Bytes> nvls_tree_chunk;
  Seconds nic_latency;                    ///< as the network plugin reports it
  std::optional<AwsInstance> aws_tuner;   ///< where AWS's tuner makes the choice
  NetworkKind network = NetworkKind::ib;  ///< tcp where the settings turn RDMA off
  TransportRules transports;
  std::vector<std::string> modelled;  ///< NAME=value for each variable that the model reads
};

/// Variables without an effect on timing pass; any other that is not modelled gets a warning.
[[nodiscard]] NcclSettings read_nccl_settings(const EnvTable& table, NcclVersion version, const Cluster& cluster,
                                              int ranks_per_node, Warnings& warnings);

}  // namespace ringside
