#pragma once

#include <vector>

#include "core/parameters.hpp"
#include "model/algorithms/algorithm.hpp"
#include "topology/hardware.hpp"
#include "topology/topology.hpp"

namespace ringside {

using Ratio = Parameter<double>;
using Time = Parameter<Seconds>;
using Rate = Parameter<Bandwidth>;

/// Beta and gamma of a class of link.
struct LinkParameters {
  Ratio efficiency;
  Ratio duplex_cost;
  Ratio reduce_cost;
};

struct GpuParameters {
  Time kernel_latency;
  PerProtocol<Rate> channel_rate;
  Rate send_channel_rate;
  Rate reduce_rate;
  PerProtocol<Time> link_latency;
  LinkParameters link;
  Ratio multicast_efficiency;
};

struct NetworkParameters {
  LinkParameters link;
  Time latency;
  Time bulk_latency;
  Time message_gap;
  Time peer_cost;
  Time inline_cost;
  Rate nic_limit;
  Ratio send_efficiency;
};

struct ProtocolParameters {
  Ratio payload;
  Time startup;
  Time pcie_latency;
  Time shared_memory_latency;
  Time network_latency;
  Time bulk_latency;
  Ratio local_forwarding;
  Ratio network_forwarding;
  Ratio exposed_fill;
};

struct AlgorithmParameters {
  Time startup;
  Ratio channel_rate_share;
  Ratio hop_factor;
  Ratio fill_factor;
  Time switch_skew;
};

/// Where a job's slowest hops are, and what its time consists of. Errors differ between these.
enum class Reach : std::uint8_t { gpu_link, host, network };
enum class Regime : std::uint8_t { latency, mixed, bandwidth };
inline constexpr Names<Reach, 3> reach_names{"reach", {"gpu_link", "host", "network"}};
inline constexpr Names<Regime, 3> regime_names{"regime", {"latency", "mixed", "bandwidth"}};

struct IntervalParameters {
  Ratio faster;
  Ratio slower;
};

/// Every parameter of the model. `predict-cli parameters` lists their meanings.
struct Catalog {
  std::vector<ParameterSpec> registry;

  PerGeneration<GpuParameters> gpu;
  EnumArray<NetworkKind, NetworkParameters, network_names.words.size()> network;
  PerProtocol<ProtocolParameters> protocol;
  PerAlgorithm<AlgorithmParameters> algorithm;

  LinkParameters c2c;
  LinkParameters pcie;
  LinkParameters pcie_root;
  LinkParameters pcie_staged;
  LinkParameters socket;
  std::array<LinkParameters, newest_pcie_gen - oldest_pcie_gen + 1> memory;
  Ratio staged_channel_share;
  Ratio domain_multicast_share;
  Ratio network_multicast_share;
  Ratio copy_efficiency;
  Rate ll_network_channel_rate;
  Time nvls_network_head_cost;
  Time nvls_domain_head_cost;
  Time send_simple_startup;
  Time work_fetch;
  Time local_peer_cost;
  Time pat_rank_cost;
  Parameter<Bytes> local_bulk_size;
  Parameter<Bytes> network_bulk_size;
  Parameter<Bytes> inline_size;

  Time launch_per_gpu;
  Time launch_per_peer;
  Time launch_empty;
  Ratio launch_sharpness;
  Ratio limit_sharpness;
  Ratio ring_overlap;

  EnumArray<Reach, EnumArray<Regime, IntervalParameters, 3>, 3> interval;
  Ratio unmeasured_widening;

  [[nodiscard]] LinkParameters link(LinkClass link_class, Generation generation, int pcie_gen, NetworkKind kind) const;
};

[[nodiscard]] const Catalog& catalog();
[[nodiscard]] inline Parameters default_parameters() { return Parameters{catalog().registry}; }

}  // namespace ringside
