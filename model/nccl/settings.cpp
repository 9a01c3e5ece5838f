#include "model/nccl/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "model/nccl/environment.hpp"

namespace ringside {
namespace {

constexpr int any_number = std::numeric_limits<int>::max();
constexpr int smallest_buffer = 4096;

/// *_NCHANNELS replaces the older *_NRINGS; against *_CTAS the stricter wins.
void read_channel_limits(Environment& env, NcclSettings& settings) {
  const auto either = [&](const char* name, const char* older, int least) {
    const auto fallback = env.integer(older, least, any_number);
    const auto given = env.integer(name, least, any_number);
    return given ? given : fallback;
  };
  const auto least = either("NCCL_MIN_NCHANNELS", "NCCL_MIN_NRINGS", 0);
  const auto most = either("NCCL_MAX_NCHANNELS", "NCCL_MAX_NRINGS", 1);
  const ChannelLimits blocks{env.integer("NCCL_MIN_CTAS", 0, any_number), env.integer("NCCL_MAX_CTAS", 1, any_number)};
  settings.block_limits = blocks;
  settings.channel_limits = {std::max(least, blocks.least),
                             most && blocks.most ? std::min(most, blocks.most) : std::max(most, blocks.most)};
  settings.nvls_channels = env.integer("NCCL_NVLS_NCHANNELS", 1, any_number);
  settings.channels_per_network_peer = env.integer("NCCL_NCHANNELS_PER_NET_PEER", 1, any_number);
  settings.most_send_peers = env.integer("NCCL_P2P_MAX_PEERS", 1, any_number);
}

/// The plugin's release is not recorded anywhere. A judgement: 1.16, which set these defaults and turned the tuner on,
/// is taken to come with NCCL 2.27, as both appeared in mid-2025.
void apply_aws_plugin(Environment& env, const Cluster& cluster, NcclSettings& settings) {
  const EnvVariable* tuner_type = env.find("OFI_NCCL_TUNER_TYPE");
  const EnvVariable* tuner_plugin = env.find("NCCL_TUNER_PLUGIN");
  const AwsInstance instance = aws_instance_of(cluster);
  settings.nic_latency = reported_nic_latency(instance);
  const bool is_recent = settings.version.since(27);
  const bool has_tuner = tuner_plugin != nullptr ? contains(tuner_plugin->value, "ofi") : is_recent;
  if (has_tuner && (tuner_type == nullptr || lower_case(tuner_type->value) != "internal"))
    settings.aws_tuner = instance;
  if (!is_recent || cluster.host.generation == Generation::volta) return;
  settings.buffer_size = mebibytes(8);
  settings.network_send_chunk = kibibytes(512);
  if (instance != AwsInstance::p4d) settings.nvls_chunk = settings.nvls_tree_chunk = kibibytes(512);
}

void read_buffer_sizes(Environment& env, NcclSettings& settings) {
  if (const auto size = env.integer("NCCL_BUFFSIZE", smallest_buffer, any_number)) settings.buffer_size = bytes(*size);
  for (const auto& [name, chunk] : {std::pair{"NCCL_P2P_NET_CHUNKSIZE", &settings.network_send_chunk},
                                    {"NCCL_NVLS_CHUNKSIZE", &settings.nvls_chunk},
                                    {"NCCL_NVLSTREE_MAX_CHUNKSIZE", &settings.nvls_tree_chunk}}) {
    if (const auto size = env.integer(name, smallest_buffer, any_number)) *chunk = bytes(*size);
  }
}

void read_gpu_transports(Environment& env, const GpuPreset& host, int ranks_per_node, NcclSettings& settings) {
  TransportRules& rules = settings.transports;
  const bool trusts_cpu = host.cpu == CpuVendor::amd && (ranks_per_node <= 2 || !settings.version.since(23));
  rules.p2p_level = env.level("NCCL_P2P_LEVEL").value_or(trusts_cpu ? PathType::sys : PathType::pxb);
  if (!host.p2p) rules.p2p_level = std::min(rules.p2p_level, PathType::nvb);
  if (env.flag_of_one("NCCL_P2P_DISABLE")) rules.p2p_level = PathType::loc;
  rules.shared_memory = !env.flag("NCCL_SHM_DISABLE").value_or(false);
  rules.nvlink_across_hosts = env.flag("NCCL_MNNVL_ENABLE").value_or(true);
  rules.pxn =
      !env.flag("NCCL_PXN_DISABLE").value_or(false) && settings.version.since(host.c2c_rate > Bandwidth{} ? 28 : 12);
  rules.pxn_for_send_recv = env.flag("NCCL_P2P_PXN_LEVEL").value_or(true);
}

void read_network_use(Environment& env, const Cluster& cluster, NcclSettings& settings, Warnings& warnings) {
  const bool verbs_off = env.flag("NCCL_IB_DISABLE").value_or(false);
  const EnvVariable* plugin = env.find("NCCL_NET");
  const EnvVariable* adapters = env.find("NCCL_IB_HCA");
  const EnvVariable* interfaces = env.find("NCCL_SOCKET_IFNAME");
  const auto gdr_level = env.level("NCCL_NET_GDR_LEVEL");
  const bool collnet = env.flag("NCCL_COLLNET_ENABLE").value_or(false);
  if (!cluster.network) return;

  const Network& network = *cluster.network;
  const bool verbs = uses_verbs(network.kind);
  const bool sockets = (verbs && verbs_off) || (plugin != nullptr && normalized_name(plugin->value) == "socket");
  settings.network = sockets ? NetworkKind::tcp : network.kind;
  settings.collnet = collnet && network.sharp && settings.network != NetworkKind::tcp;

  TransportRules& rules = settings.transports;
  rules.gdr_level = gdr_level.value_or(settings.version.since(27) ? PathType::p2c : PathType::pxb);
  if (settings.network == NetworkKind::tcp) rules.gdr_level = PathType::loc;
  const GpuPreset& host = cluster.host;
  rules.gdr_for_sending =
      host.generation != Generation::volta || host.intra != GpuInterconnect::pcie || host.gpus_per_node == 1;

  rules.hashing = network.hashing;
  if (rules.hashing && uses_verbs(settings.network)) {
    int& queue_pairs = rules.hashing->queue_pairs;
    queue_pairs = env.integer("NCCL_IB_QPS_PER_CONNECTION", 1, most_queue_pairs).value_or(queue_pairs);
  }

  rules.nics.resize(network.nics_per_node);
  std::iota(rules.nics.begin(), rules.nics.end(), 0);
  const EnvVariable* filter = verbs ? adapters : nullptr;
  if (settings.network == NetworkKind::tcp) filter = interfaces;
  // Where sockets replace RDMA, the scenario's names are those of the adapters, not of their IP interfaces.
  const auto names = settings.network == network.kind ? std::span{network.nic_names} : std::span<const std::string>{};
  if (filter != nullptr) rules.nics = select_nics(*filter, names, network.nics_per_node, warnings);
}

}  // namespace

NcclSettings read_nccl_settings(const EnvTable& table, NcclVersion version, const Cluster& cluster, int ranks_per_node,
                                Warnings& warnings) {
  Environment env{table, warnings};
  NcclSettings settings{.version = version};
  if (const EnvVariable* list = env.find("NCCL_ALGO")) {
    const auto native = std::span{algorithm_names.words}.first(static_cast<std::size_t>(Algorithm::pat) + 1);
    settings.algorithms = ChoiceList{*list, native, version, warnings};
  }
  if (const EnvVariable* list = env.find("NCCL_PROTO"))
    settings.protocols = ChoiceList{*list, protocol_names.words, version, warnings};
  settings.nvls = env.flag("NCCL_NVLS_ENABLE").value_or(true);
  if (const auto crossing = env.integer("NCCL_CROSS_NIC", 0, 2)) settings.cross_nic = static_cast<CrossNic>(*crossing);
  read_channel_limits(env, settings);
  read_gpu_transports(env, cluster.host, ranks_per_node, settings);
  read_network_use(env, cluster, settings, warnings);
  if (settings.network == NetworkKind::efa) apply_aws_plugin(env, cluster, settings);
  read_buffer_sizes(env, settings);
  settings.modelled = env.finish();
  return settings;
}

}  // namespace ringside
