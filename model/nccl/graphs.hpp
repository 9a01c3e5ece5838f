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
  bool tree_on_one_gpu = false;           ///< one GPU carries all of a tree's network edges, not two
  int links_to_farthest_peer = 1;         ///< NVLinks; 1 where some peer has none
  int nics_per_gpu = 1;                   ///< that one GPU drives
  Bandwidth network_rate_per_gpu;         ///< of those together
};

/// The runs of ranks that need no network.
[[nodiscard]] std::vector<Island> find_islands(const Router& router);

/// Requires a network if there are several islands.
[[nodiscard]] NcclGraphs search_graphs(const Router& router, const GpuPreset& host, const NcclSettings& settings);

}  // namespace ringside
