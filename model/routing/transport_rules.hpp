#pragma once

// Which paths traffic may take, given the hardware and NCCL's settings.

#include <vector>

#include "topology/host_paths.hpp"
#include "topology/network.hpp"

namespace ringside {

struct TransportRules {
  PathType p2p_level = PathType::pxb;  ///< the worst path between GPUs that needs no host memory
  PathType gdr_level = PathType::pxb;  ///< likewise between a GPU and a NIC (GPUDirect RDMA)
  bool gdr_for_sending = true;
  bool shared_memory = true;
  bool pxn = true;  ///< a GPU may send through the NIC of an NVLink peer
  bool pxn_for_send_recv = true;
  bool nvlink_across_hosts = true;
  std::vector<int> nics;  ///< those in use
  /// MPI's ranks are processes on the CPUs, which a communicator then lists in place of GPUs.
  bool on_cpus = false;
  std::optional<EcmpHashing> hashing;  ///< the network's, with the job's queue pairs
};

}  // namespace ringside
