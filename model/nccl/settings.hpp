#pragma once

// NCCL's version, and what its environment variables come to on a cluster.

#include <optional>

#include "model/nccl/choice_lists.hpp"
#include "model/routing/transport_rules.hpp"
#include "topology/cluster.hpp"

namespace ringside {

/// NCCL's default for NCCL_BUFFSIZE.
inline constexpr Bytes default_buffer_size = mebibytes(4);

/// Whether a ring may leave a host by another NIC than it entered, in the order of NCCL_CROSS_NIC's values.
enum class CrossNic : std::uint8_t { never, freely, if_faster };

struct NcclSettings {
  NcclVersion version = newest_nccl;
  ChoiceList algorithms;
  ChoiceList protocols;
  std::optional<int> min_channels;
  std::optional<int> max_channels;
  std::optional<int> channels_per_network_peer;
  bool nvls = true;
  bool collnet = false;
  CrossNic cross_nic = CrossNic::if_faster;
  Bytes buffer_size = default_buffer_size;
  NetworkKind network = NetworkKind::ib;  ///< tcp where the settings turn RDMA off
  TransportRules transports;
  std::vector<std::string> modelled;  ///< NAME=value for each variable that the model reads
};

/// Variables without an effect on timing pass; any other that is not modelled gets a warning.
[[nodiscard]] NcclSettings read_nccl_settings(const EnvTable& table, NcclVersion version, const Cluster& cluster,
                                              int ranks_per_node, Warnings& warnings);

}  // namespace ringside
