#include "model/parameters/catalog.hpp"

#include <fmt/core.h>

#include "model/parameters/registrar.hpp"

namespace ringside {
namespace {

constexpr std::string_view published_rates = "rates that NCCL's maintainers and users report, over the line rate";
constexpr std::string_view nccl_latencies = "NCCL's tuning constants, rounded towards typical nccl-tests figures";
constexpr std::string_view typical = "estimate from public nccl-tests figures, those of docs/accuracy.md among them";
constexpr std::string_view from_mechanism = "estimate from how the mechanism works";

// Spreads of priors: how far a fit may move a number without much evidence.
constexpr double fixed = 0;
constexpr double tight = 0.08;
constexpr double firm = 0.25;
constexpr double loose = 0.6;

/// Headers take 1.5% of the largest packets.
constexpr double most_network_efficiency = 0.985;

constexpr Prior efficiency(double value, double spread = tight) { return {value, 0.02, 1, spread}; }
constexpr Prior latency(double value, double spread = firm) { return {value, 0, 10'000, spread}; }
constexpr Prior rate(double value, double spread = firm) { return {value, 0.01, 100'000, spread}; }
constexpr Prior share(double value, double spread = loose) { return {value, 0, 4, spread}; }

/// Too few public systems bear on it to fit its default, but one cluster's calibration may move it.
constexpr Prior by_site(Prior prior) { return {prior.value, prior.least, prior.most, fixed, prior.spread}; }

/// A trait of NCCL more than of a cluster, so one cluster's calibration moves it less than the fit of the defaults
/// does.
constexpr Prior alike_everywhere(Prior prior) {
  return {prior.value, prior.least, prior.most, prior.spread, prior.spread / 2};
}

LinkParameters add_link(const Registrar& link, Prior payload, Prior duplex = share(0, fixed),
                        Prior reduce = share(0, fixed)) {
  return {
      link.add<double>("efficiency", payload, "Payload rate of large transfers over the line rate", published_rates),
      link.add<double>("duplex_cost", duplex, "Load that a byte puts on the opposite direction", from_mechanism),
      link.add<double>("reduce_cost", reduce, "Extra time of a byte that is reduced on arrival, over its wire time",
                       from_mechanism)};
}

struct GpuPriors {
  double kernel_latency;
  PerProtocol<double> channel_rate;
  double send_channel_rate;
  double reduce_rate;
  PerProtocol<double> link_latency;
  double link_efficiency;
  double multicast_efficiency;  ///< 0 where the switch cannot multicast
};

constexpr PerGeneration<GpuPriors> gpu_priors{{{
    {7, {{4, 10, 20}}, 10, 900, {{1, 2, 4}}, 0.84, 0},            // volta
    {7, {{5.5, 12, 15}}, 12, 2000, {{1, 2, 4}}, 0.78, 0},         // ampere
    {5, {{6, 20, 24}}, 20, 3000, {{0.8, 1.9, 3.4}}, 0.82, 0.69},  // hopper
    {7, {{7, 24, 30}}, 21, 7000, {{1.2, 1.9, 3.4}}, 0.78, 0.58},  // blackwell
    {10, {{5, 12, 15}}, 12, 5000, {{1.2, 2.5, 4}}, 0.70, 0},      // cdna
}}};

GpuParameters add_gpu(const Registrar& root, Generation generation) {
  const GpuPriors& priors = gpu_priors[generation];
  const Registrar gpu = root.under("gpu").under(generation_names[generation]);
  const Registrar link = generation == Generation::cdna ? root.under("link.xgmi")
                                                        : root.under("link.nvlink").under(generation_names[generation]);
  GpuParameters ids{.kernel_latency = gpu.add<Seconds>("kernel_latency", latency(priors.kernel_latency),
                                                       "A kernel's start and end on the GPU", nccl_latencies),
                    .send_channel_rate = gpu.add<Bandwidth>("send_channel_rate", rate(priors.send_channel_rate),
                                                            "What one channel moves in sends and receives", typical),
                    .reduce_rate = gpu.add<Bandwidth>("reduce_rate", by_site(rate(priors.reduce_rate, loose)),
                                                      "The rate at which a GPU reads the second operand of a reduction",
                                                      "memory bandwidth in data sheets"),
                    .link = add_link(link, efficiency(priors.link_efficiency))};
  for (const Protocol protocol : protocol_names.values()) {
    const std::string_view name = protocol_names[protocol];
    ids.channel_rate[protocol] = gpu.under(name).add<Bandwidth>("channel_rate", rate(priors.channel_rate[protocol]),
                                                                "What one channel of a ring moves", typical);
    ids.link_latency[protocol] = link.under(name).add<Seconds>("latency", latency(priors.link_latency[protocol]),
                                                               "One hop between GPUs", nccl_latencies);
  }
  ids.multicast_efficiency =
      priors.multicast_efficiency == 0
          ? ids.link.efficiency
          : link.add<double>("multicast_efficiency", efficiency(priors.multicast_efficiency),
                             "As efficiency, when the switch reduces and multicasts (NVLS)", published_rates);
  return ids;
}

struct NetworkPriors {
  double efficiency;
  double latency;
  double bulk_latency;
  double message_gap;
  double peer_cost;
  double nic_limit;  ///< 0 where only the wire limits a NIC
};

constexpr EnumArray<NetworkKind, NetworkPriors, 6> network_priors{{{
    {0.96, 5.5, 4, 1.5, 2.5, 0},  // ib
    {0.95, 6.5, 4, 1.5, 2.5, 0},  // roce
    {0.93, 20, 10, 3, 8, 0},      // efa
    {0.92, 6, 12, 4, 8, 0},       // slingshot
    {0.93, 25, 10, 4, 10, 0},     // tcpx
    {0.90, 45, 40, 15, 25, 3.5},  // tcp
}}};

NetworkParameters add_network(const Registrar& root, NetworkKind kind) {
  const NetworkPriors& priors = network_priors[kind];
  const Registrar link = root.under("link").under(network_names[kind]);
  return {
      .link = add_link(link, {priors.efficiency, 0.02, most_network_efficiency, tight / 2}),
      .latency =
          link.add<Seconds>("latency", latency(priors.latency), "One hop of a tiny message, GPU to GPU", typical),
      .bulk_latency = link.add<Seconds>("bulk_latency", latency(priors.bulk_latency, loose),
                                        "What a hop adds once a message is no longer tiny", from_mechanism),
      .message_gap =
          link.add<Seconds>("message_gap", latency(priors.message_gap, loose),
                            "The least time between two slices on one NIC, other than a ring's", from_mechanism),
      .peer_cost = link.add<Seconds>("peer_cost", latency(priors.peer_cost),
                                     "The least time that a group of sends takes for each further peer", typical),
      .inline_cost =
          link.add<Seconds>("inline_cost", kind == NetworkKind::slingshot ? latency(10) : latency(0, fixed),
                            "What a send adds when it is so small that the CPU copies it out of the GPU", typical),
      .nic_limit =
          link.add<Bandwidth>("nic_limit", priors.nic_limit > 0 ? rate(priors.nic_limit) : rate(100'000, fixed),
                              "The most that the host's software moves through one NIC", typical),
      .send_efficiency = link.add<double>("send_efficiency", efficiency(0.9),
                                          "The share of the efficiency that sends and receives keep", typical),
      .latency_growth = link.add<double>(
          "latency_growth", share(0.05),
          "The share of the latency that a hop adds with each doubling of hosts beyond one switch's", from_mechanism),
      .ring_gap = link.add<Seconds>("ring_gap", latency(priors.message_gap, loose),
                                    "The least time between two slices of a ring on one NIC, under LL", typical)};
}

struct ProtocolPriors {
  double payload;
  double startup;
  double pcie_latency;
  double network_latency;
  double forwarding;
  double ring_gap_factor;
};

constexpr PerProtocol<ProtocolPriors> protocol_priors{{{
    {0.5, 0, 1.5, 0, 0.5, 1},            // LL
    {120.0 / 128, 4, 2.5, 2, 0.3, 1.5},  // LL128
    {1, 5, 6, 6, 0.8, 3},                // Simple
}}};

ProtocolParameters add_protocol(const Registrar& root, Protocol id) {
  const ProtocolPriors& priors = protocol_priors[id];
  const std::string_view name = protocol_names[id];
  const Registrar protocol = root.under("protocol").under(name);
  const double beyond_ll = id == Protocol::ll ? fixed : loose;
  const Prior flags_cost = efficiency(1, id == Protocol::simple ? fixed : tight);
  return {.payload = protocol.add<double>("payload", efficiency(priors.payload, fixed),
                                          "Data bytes over data and flag bytes", "NCCL's wire format"),
          .startup = protocol.add<Seconds>("startup", latency(priors.startup, beyond_ll),
                                           "What a kernel's start takes beyond LL's", nccl_latencies),
          .pcie_latency = root.under("link.pcie")
                              .under(name)
                              .add<Seconds>("latency", latency(priors.pcie_latency), "One hop between GPUs over PCIe",
                                            nccl_latencies),
          .shared_memory_latency = root.under("link.memory")
                                       .under(name)
                                       .add<Seconds>("latency", latency(1.3 * priors.pcie_latency),
                                                     "One hop between GPUs through host memory", from_mechanism),
          .network_latency = protocol.add<Seconds>("network_latency", latency(priors.network_latency, beyond_ll),
                                                   "What a network hop takes beyond LL's", nccl_latencies),
          .bulk_latency =
              protocol.add<Seconds>("bulk_latency", latency(0.5, loose),
                                    "What a hop inside a host adds once a slice is no longer tiny", from_mechanism),
          .local_forwarding = protocol.add<double>(
              "local_forwarding", alike_everywhere(share(priors.forwarding)),
              "The part of a slice's time that a hop inside a host waits before passing it on", from_mechanism),
          .network_forwarding = protocol.add<double>("network_forwarding", alike_everywhere(share(1)),
                                                     "The same for a network hop", from_mechanism),
          .exposed_fill =
              protocol.add<double>("exposed_fill", {0.05, 0, 1, loose},
                                   "The part of a rooted pipeline's filling that back-to-back calls do not hide",
                                   "one in nccl-tests' 20 iterations"),
          .ring_gap_factor =
              protocol.add<double>("ring_gap_factor", {priors.ring_gap_factor, 0, 1000, beyond_ll},
                                   "The least time between two slices of a ring on one NIC, over LL's", typical),
          .local_efficiency =
              protocol.add<double>("local_efficiency", flags_cost,
                                   "The share of a link's efficiency that it keeps inside a host", from_mechanism),
          .network_efficiency = protocol.add<double>("network_efficiency", flags_cost,
                                                     "The same on the way to and over a network", from_mechanism)};
}

AlgorithmParameters add_algorithm(const Registrar& algorithm, Prior startup, Prior channel_rate, Prior hop,
                                  Ratio congestion) {
  return {algorithm.add<Seconds>("startup", startup, "What its kernel's start takes beyond a ring's", nccl_latencies),
          algorithm.add<double>("channel_rate_share", channel_rate, "Its channels' rate over a ring's", from_mechanism),
          algorithm.add<double>("hop_factor", hop, "Its hops' latency inside a host over a ring's", from_mechanism),
          algorithm.add<double>("fill_factor", {1, 0.05, 20, channel_rate.spread > 0 ? firm : hop.spread},
                                "How long its hops hold a slice, over a ring's", from_mechanism),
          algorithm.add<Seconds>("switch_skew", latency(6, loose),
                                 "Behind an NVSwitch, its last channel ends sqrt(this x the transfer time) late",
                                 from_mechanism),
          algorithm.add<double>("network_efficiency", efficiency(1, channel_rate.spread > 0 ? tight : fixed),
                                "The share of a ring's efficiency that it keeps over a network", from_mechanism),
          congestion};
}

void add_algorithms(const Registrar& root, Catalog& all) {
  using enum Algorithm;
  const Registrar family = root.under("algorithm");
  const auto factor = [](double value, double spread) { return Prior{value, 0.05, 20, spread}; };
  const auto congestion = [&](std::string_view name, double value) {
    return family.under(name).add<double>(
        "congestion", share(value, value > 0 ? loose : fixed),
        "The share of its time on the network that it adds with each doubling of hosts beyond link.uncongested_hosts",
        typical);
  };
  const Ratio of_rings = congestion("ring", 0);
  const Ratio of_trees = congestion("tree", 0.04);
  const Prior as_ring = factor(1, fixed);
  all.algorithm[ring] = add_algorithm(family.under("ring"), latency(0, fixed), as_ring, as_ring, of_rings);
  all.algorithm[tree] =
      add_algorithm(family.under("tree"), latency(1, loose), factor(1.5, firm), factor(1, firm), of_trees);
  all.algorithm[nvls] = add_algorithm(family.under("nvls"), latency(3, loose), factor(1.2, firm), as_ring, of_rings);
  all.algorithm[nvls_tree] =
      add_algorithm(family.under("nvls_tree"), latency(6, loose), factor(1.2, firm), as_ring, of_trees);
  all.algorithm[collnet_chain] =
      add_algorithm(family.under("collnet"), latency(10, loose), factor(1, firm), as_ring, of_rings);
  all.algorithm[collnet_direct] = all.algorithm[collnet_chain];
  all.algorithm[pat] = add_algorithm(family.under("pat"), latency(2, loose), factor(0.75, firm), as_ring, of_trees);
  all.algorithm[direct] = add_algorithm(family.under("send_recv"), latency(0.5, loose), as_ring, factor(1, firm),
                                        congestion("send_recv", 0.02));
  for (const Algorithm other : algorithm_names.values()) {
    if (!has_nccl_kernel(other)) all.algorithm[other] = all.algorithm[direct];
  }
  all.nvls_network_head_cost =
      family.add<Seconds>("nvls.network_head_cost", latency(3, loose),
                          "What each head adds to the start of NVLS and NVLSTree across a network", from_mechanism);
  all.nvls_domain_head_cost = family.add<Seconds>(
      "nvls.domain_head_cost", by_site(latency(1.5, loose)), "The same inside an NVLink domain that spans hosts",
      "half of the prior across a network; no small message was measured there");
  all.send_simple_startup =
      family.add<Seconds>("send_recv.simple_startup", latency(1.5, loose),
                          "What sends and receives take to start under Simple, beyond LL", typical);
  all.send_slice_gap =
      family.add<Seconds>("send_recv.slice_gap", latency(9.4),
                          "The least time between two slices on one channel of a send over the network",
                          "NCCL expects 14 GB/s of such a channel, in slices of 128 KiB");
  all.tree_straggling = family.add<double>(
      "tree.straggling", by_site(share(0.2)),
      "The share of its wait for a slice that a tree's network hop adds with each doubling of hosts beyond two",
      typical);
  all.pat_rank_cost =
      family.add<Seconds>("pat.rank_cost", latency(2.8), "PAT's bookkeeping for each rank", "NCCL's tuning constants");
  all.local_peer_cost =
      family.add<Seconds>("send_recv.peer_cost", latency(0.3, loose),
                          "What each further peer inside a host adds to a group of sends", from_mechanism);
  all.ring_overlap = family.add<double>(
      "ring.overlap", alike_everywhere({2, 1, 16, firm}),
      "How a ring's latency and transfer time combine: 1 adds them, 16 takes the larger", from_mechanism);
  all.exposed_local_skew = family.add<double>(
      "ring.exposed_local_skew", {0.05, 0, 1, loose},
      "The part of a rooted ring's local hops for which a call waits because its channels take different ways",
      from_mechanism);
  all.exposed_network_skew = family.add<double>("ring.exposed_network_skew", {0.3, 0, 1, loose},
                                                "The same for a ring that crosses a network", from_mechanism);
}

void add_kernels(const Registrar& root, Catalog& all) {
  for (const Collective collective : benchmark_names.values()) {
    const Registrar kernel = root.under("kernel").under(collective_names[collective]);
    const bool reference = collective == Collective::all_reduce || collective == Collective::alltoall;
    const Prior factor = {1, 0.05, 20, reference ? fixed : tight};
    all.kernel[collective] = {
        kernel.add<double>("rate_share", factor, "Its channels' rate over that in all_reduce, or in alltoall for sends",
                           from_mechanism),
        kernel.add<double>("latency_share", factor, "The same for the time of its start and its local hops",
                           from_mechanism)};
  }
  all.kernel[Collective::dispatch] = all.kernel[Collective::combine] = all.kernel[Collective::alltoall];
}

void add_host_links(const Registrar& root, Catalog& all) {
  const Registrar link = root.under("link");
  all.c2c = add_link(link.under("c2c"), by_site(efficiency(0.8)));
  all.pcie = add_link(link.under("pcie"), by_site(efficiency(0.85)), by_site(share(0.03)));
  all.pcie_root = add_link(link.under("pcie_root"), efficiency(0.72), share(0.2, firm), share(0.05));
  all.socket = add_link(link.under("socket"), efficiency(0.35, firm));
  // About 14, 40, 55 and 110 GB/s a socket: a few memory channels' worth, since NCCL's buffers sit in one NUMA node.
  constexpr std::array memory_efficiencies{0.22, 0.32, 0.22, 0.22};
  for (int generation = oldest_pcie_gen; generation <= newest_pcie_gen; ++generation) {
    all.memory.at(generation - oldest_pcie_gen) = add_link(
        link.under(fmt::format("memory.gen{}", generation)),
        efficiency(memory_efficiencies.at(generation - oldest_pcie_gen), firm / 2), by_site(share(0.02, 2 * loose)));
  }
  all.pcie_staged = add_link(link.under("pcie_root.staged"), efficiency(0.78));
  all.domain_multicast_share =
      link.add<double>("nvlink.domain_multicast_share", efficiency(0.85),
                       "The share of the multicast efficiency that is kept where the GPUs span hosts", published_rates);
  all.network_multicast_share = link.add<double>(
      "nvlink.network_multicast_share", efficiency(0.92),
      "The share of the multicast efficiency that is kept where the heads also drive the network", published_rates);
  all.hosts_per_switch = link.add<double>("hosts_per_switch", {16, 1, 1e6, fixed},
                                          "The hosts of a job that are taken to be one switch apart",
                                          "half of the ports of a 32 to 40-port switch");
  all.uncongested_hosts =
      link.add<double>("uncongested_hosts", {4, 1, 1e6, fixed},
                       "The most hosts whose trees and sends do not get in each other's way", typical);
  all.local_bulk_sharpness = link.add<double>("local_bulk_sharpness", {1.5, 0.5, 8, firm},
                                              "How abruptly the bulk latency sets in inside a host", from_mechanism);
  all.network_bulk_sharpness =
      link.add<double>("network_bulk_sharpness", {1.5, 0.5, 8, firm}, "The same on a network", from_mechanism);
  all.inline_size =
      link.add<Bytes>("inline_size", {192.0 / 1024, 0, 1024, fixed}, "The largest send that has the inline cost",
                      "on Slingshot, sends of 128 B have it and sends of 256 B do not");
  all.local_bulk_size = link.add<Bytes>("local_bulk_size", {2, 0.1, 1024, loose},
                                        "The slice that adds half of the bulk latency inside a host", from_mechanism);
  all.network_bulk_size = link.add<Bytes>("network_bulk_size", {4, 0.1, 1024, loose},
                                          "The slice that adds half of a network's bulk latency", from_mechanism);
}

void add_shared(const Registrar& root, Catalog& all) {
  all.ll_network_channel_rate = root.add<Bandwidth>(
      "protocol.ll.network_channel_rate", rate(2, loose),
      "What one LL channel sends over the network, its flags being polled by the CPU", from_mechanism);
  all.ll_tree_network_share = root.add<double>("protocol.ll.tree_network_share", {1.5, 0.05, 50, loose},
                                               "The same for a tree, over a ring's", from_mechanism);
  all.staged_channel_share = root.add<double>(
      "gpu.staged_channel_share", efficiency(0.5, firm),
      "The share of a channel's rate that is kept with buffers in host memory: without P2P or GPUDirect RDMA",
      "two A100 hosts measured with it on and off (thomaslie210/NCCL_Test_Results)");
  all.copy_efficiency = root.add<double>("gpu.copy_efficiency", efficiency(0.8, fixed),
                                         "A copy's reads and writes over the memory bandwidth", from_mechanism);
  all.limit_sharpness = root.add<double>(
      "gpu.limit_sharpness", {8, 1, 64, firm},
      "How the limits of links and channels combine: 1 adds their times, 64 takes the larger", from_mechanism);
  const Registrar launch = root.under("launch");
  all.launch_per_gpu = launch.add<Seconds>("per_gpu", latency(4.5), "Host time to launch a call on one GPU", typical);
  all.launch_per_peer =
      launch.add<Seconds>("per_peer", latency(0.15, loose), "Host time to queue a send and a receive", from_mechanism);
  all.work_fetch =
      launch.add<Seconds>("per_channel_before_2_13", latency(1, loose),
                          "What each further channel adds to a kernel's start before NCCL 2.13", from_mechanism);
  all.launch_empty = launch.add<Seconds>("empty", {0.3, 0.001, 10'000, fixed},
                                         "Host time of a call of size 0, which NCCL discards", typical);
  all.launch_sharpness =
      launch.add<double>("sharpness", {4, 1, 64, firm},
                         "How launch and GPU time combine: 1 adds them, 64 takes the larger", from_mechanism);
}

FlowParameters add_flow(const Registrar& flow) {
  return {
      flow.add<double>("resolution", {0.005, 1e-9, 0.1, fixed},
                       "Events within this share of a transfer's time happen together", "a trade of speed for error"),
      flow.add<double>("piece_resolution", {0.1, 1e-9, 0.5, fixed},
                       "But none that are further apart than this share of a pipelined piece's time",
                       "a trade of speed for error"),
      flow.add<double>("fill_error", {0.01, 1e-4, 1, fixed},
                       "A message is cut no finer than makes its pipeline fill in this share of its time",
                       "a trade of speed for error"),
      flow.add<Bytes>("smallest_piece", {0.125, 1.0 / 64, 1 << 20, fixed}, "Nor into smaller pieces than this",
                      "a line of LL128, which a GPU passes on as soon as it has it"),
      flow.add<double>("runs_in_step", {32, 1, 1e4, fixed},
                       "A workload's like calls are joined into at most so many runs in a step",
                       "a trade of speed for error")};
}

Catalog make_catalog() {
  Catalog all;
  const Registrar root{all.registry, ""};
  for (const Generation generation : generation_names.values()) all.gpu[generation] = add_gpu(root, generation);
  for (const NetworkKind kind : network_names.values()) all.network[kind] = add_network(root, kind);
  for (const Protocol protocol : protocol_names.values()) all.protocol[protocol] = add_protocol(root, protocol);
  add_algorithms(root, all);
  add_kernels(root, all);
  add_host_links(root, all);
  add_shared(root, all);
  add_interval_parameters(root, all);
  all.mpi = add_mpi_parameters(root);
  all.libraries = add_library_parameters(root.under("library"));
  all.flow = add_flow(root.under("flow"));
  all.training = add_training_parameters(root.under("training"));
  all.inference = add_inference_parameters(root.under("inference"));
  return all;
}

}  // namespace

LinkParameters Catalog::link(LinkClass link_class, Generation generation, int pcie_gen, NetworkKind kind) const {
  switch (link_class) {
    case LinkClass::c2c: return c2c;
    case LinkClass::pcie: return pcie;
    case LinkClass::pcie_root: return pcie_root;
    case LinkClass::socket: return socket;
    case LinkClass::memory: return memory.at(pcie_gen - oldest_pcie_gen);
    case LinkClass::network:
    case LinkClass::uplink: return network[kind].link;
    default: return gpu[generation].link;
  }
}

const Catalog& catalog() {
  static const Catalog all = make_catalog();
  return all;
}

}  // namespace ringside
