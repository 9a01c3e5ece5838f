#pragma once

// The tables of NCCL's cost model, by release and GPU generation.

#include "model/algorithms/algorithm.hpp"
#include "model/nccl/version.hpp"
#include "topology/hardware.hpp"

namespace ringside {

/// Latencies in microseconds, for each protocol.
struct HopLatencies {
  PerProtocol<double> base;
  PerProtocol<double> nvlink;
  PerProtocol<double> pcie;
  PerProtocol<double> network;
};

/// The constants of NCCL's cost model for one release and one job. They rank its options and are not true times, so
/// they are no parameters of ours and are never fitted. Rates are in GB/s.
struct TuningConstants {
  PerAlgorithm<HopLatencies> latencies;
  double ll_cap = 0;  ///< in total; the others are for each channel
  double ring_ll128_cap = 0;
  double tree_ll128_cap = 0;
  double tree_cap = 0;
  double nvls_tree_cap = 0;
  double nvls_efficiency = 0;
  double pat_efficiency = 0;
  double ring_plateau = 0;  ///< the factor on the latency of a large multi-node Ring/Simple all-reduce
};

[[nodiscard]] TuningConstants tuning_constants(NcclVersion version, Generation generation, CpuVendor cpu, int islands);

/// The share of its rate that a tree's channel keeps on so many islands, where a GPU serves a parent and children over
/// the network as well as its neighbour. It is the ratio of NCCL's caps, which its authors measured.
[[nodiscard]] PerProtocol<double> network_tree_shares(Generation generation, int islands);

/// The factor by which NCCL lowers a tree's bandwidth at medium sizes.
[[nodiscard]] double tree_correction(Protocol protocol, Bytes size);

}  // namespace ringside
