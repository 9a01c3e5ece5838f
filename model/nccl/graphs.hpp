#pragma once

// What NCCL's topology search finds when a communicator starts: the channels and assumed rates of its ring, tree and
// NVLS graphs, as NCCL_DEBUG_SUBSYS=GRAPH prints them.

#include "model/algorithms/layout.hpp"
#include "model/nccl/settings.hpp"
#include "model/routing/router.hpp"

namespace ringside {

/// What NCCL's search finds for one algorithm: channels of equal assumed rates.
struct SearchedGraph {
  int channels = 0;
  Bandwidth local;
  Bandwidth network;
};

struct NcclGraphs {
  Layout layout;
  SearchedGraph ring;
  SearchedGraph tree;
  SearchedGraph nvls;                     ///< without channels where no NVSwitch joins the GPUs
  PathType local_type = PathType::loc;    ///< the worst between neighbours of a ring
  PathType network_type = PathType::loc;  ///< the worst between a ring and its NICs
  bool through_shared_memory = false;     ///< some hop of a ring lacks P2P
  bool staged = false;                    ///< some hop of a ring lacks GPUDirect RDMA
  bool same_order = true;                 ///< all rings visit the GPUs alike
  int links_to_farthest_peer = 1;         ///< NVLinks; 1 where some peer has none
};

/// The runs of ranks that need no network.
[[nodiscard]] std::vector<Island> find_islands(const Router& router);

/// Requires a network if there are several islands.
[[nodiscard]] NcclGraphs search_graphs(const Router& router, const GpuPreset& host, const NcclSettings& settings);

}  // namespace ringside
