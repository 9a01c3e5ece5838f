#pragma once

// Typed handles to every parameter of the model. `predict-cli parameters` lists their meanings.

#include <vector>

#include "core/parameters.hpp"
#include "model/kernels/kernel.hpp"
#include "topology/hardware.hpp"
#include "topology/topology.hpp"

namespace ringside {

using Ratio = Parameter<double>;
using Time = Parameter<Seconds>;
using Rate = Parameter<Bandwidth>;

/// The bandwidth and reduction terms (beta and gamma of the alpha-beta-gamma model) of a class of link.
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
  Ratio latency_growth;
  Time ring_gap;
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
  Ratio ring_gap_factor;
  Ratio local_efficiency;
  Ratio network_efficiency;
};

struct AlgorithmParameters {
  Time startup;
  Ratio channel_rate_share;
  Ratio hop_factor;
  Ratio fill_factor;
  Time switch_skew;
  Ratio network_efficiency;
  Ratio congestion;
};

/// How a collective's kernel differs from that of all_reduce, or from that of alltoall for sends and receives.
struct KernelParameters {
  Ratio rate_share;
  Ratio latency_share;
};

struct MpiTransportParameters {
  Time latency;
  Time rendezvous;
  Time message_gap;
  Parameter<Bytes> eager_size;
  Rate process_rate;
};

struct MpiParameters {
  Time call_overhead;
  Rate reduce_rate;
  Ratio memory_efficiency;
  Time device_copy_latency;
  Ratio latency_growth;
  Ratio nic_gap_share;
  Parameter<Bytes> cache_size;
  Ratio cache_speedup;
  Parameter<Bytes> segment_size;
  MpiTransportParameters shared_memory;
  Ratio interval;
  EnumArray<NetworkKind, MpiTransportParameters, network_names.words.size()> network;
  EnumArray<NetworkKind, Ratio, network_names.words.size()> efficiency;
};

/// Of a kernel of vLLM, TensorRT-LLM or DeepEP.
struct LibraryKernelParameters {
  struct OnGpu {
    Time latency;
    Ratio efficiency;
    Rate rate;
    bool is_measured = false;  ///< or else these are another generation's
  };
  struct OfTokens {
    Rate first_rate;
    Parameter<Bytes> overhead;
  };
  struct OnNetwork {
    Time latency;
    Ratio efficiency;
    Ratio rate_share;
  };

  PerGeneration<OnGpu> gpu;
  Ratio latency_growth;
  std::optional<OfTokens> tokens;
  std::optional<OnNetwork> network;
};

struct LibraryParameters {
  PerKernel<LibraryKernelParameters> kernel;
  Ratio superchip_share;
  Ratio limit_sharpness;
  Ratio proxy_slowdown;
  Ratio interval;
  Ratio unmeasured_interval;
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

/// How a calibration's corrections and errors carry over to other jobs and sizes.
struct CarryOverParameters {
  Ratio floor;
  Ratio error_multiple;
  Ratio size_width;
  Ratio blend;
  Ratio per_doubling_of_nodes;
  Ratio per_doubling_of_ranks_per_node;
  Ratio per_doubling_of_size;
  Ratio other_collective;
  Ratio other_software;
  Ratio other_algorithm;
  Ratio correction_reach;
  Ratio uncorrected_share;
  Ratio linear_share;
  Ratio largest_error;
};

/// How finely the flow engine works.
struct FlowParameters {
  Ratio resolution;
  Ratio piece_resolution;
  Ratio fill_error;
  Parameter<Bytes> smallest_piece;
  Ratio runs_in_step;
};

/// What a training step loses, and how sure its prediction is.
struct TrainingParameters {
  Ratio efficiency;
  Ratio fp8_share;
  Ratio fp4_share;
  Ratio blackwell_share;
  Ratio ultra_gain;
  Ratio attention_share;
  Ratio ultra_attention_gain;
  Ratio half_rate_width;
  Ratio weight_traffic;
  Ratio activation_traffic;
  Parameter<Seconds> expert_layer_launch;
  Ratio tp_overlap;
  Ratio dispatch_overlap;
  Ratio interference;
  Ratio straggling;
  Ratio bucket;
  Ratio bucket_per_rank;
  Ratio usable_memory;
  Ratio unanchored_error;
  Ratio unanchored_experts_error;
  Ratio anchored_error;
  Ratio error_per_doubling;
  Ratio error_per_doubling_of_load;
  Ratio other_layout_error;
};

struct InferenceParameters {
  Ratio usable_memory;
  Time kv_transfer_latency;
};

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
  Time send_slice_gap;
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
  Ratio tree_straggling;
  Ratio exposed_local_skew;
  Ratio exposed_network_skew;
  Ratio hosts_per_switch;
  Ratio uncongested_hosts;
  Ratio local_bulk_sharpness;
  Ratio network_bulk_sharpness;
  Ratio ll_tree_network_share;
  EnumArray<Collective, KernelParameters, collective_names.words.size()> kernel;

  EnumArray<Reach, EnumArray<Regime, IntervalParameters, 3>, 3> interval;
  Ratio unmeasured_widening;
  IntervalParameters near_switch_widening;
  Ratio scale_widening;
  CarryOverParameters evidence;

  MpiParameters mpi;
  LibraryParameters libraries;
  FlowParameters flow;
  TrainingParameters training;
  InferenceParameters inference;

  [[nodiscard]] LinkParameters link(LinkClass link_class, Generation generation, int pcie_gen, NetworkKind kind) const;
};

class Registrar;
[[nodiscard]] MpiParameters add_mpi_parameters(const Registrar& root);
[[nodiscard]] LibraryParameters add_library_parameters(const Registrar& library);
[[nodiscard]] TrainingParameters add_training_parameters(const Registrar& training);
[[nodiscard]] InferenceParameters add_inference_parameters(const Registrar& inference);
void add_interval_parameters(const Registrar& root, Catalog& all);

[[nodiscard]] const Catalog& catalog();
[[nodiscard]] inline Parameters default_parameters() { return Parameters{catalog().registry}; }

}  // namespace ringside
