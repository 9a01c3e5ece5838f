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

/// The channel limits have three generations of names; the strictest wins.
void read_channel_limits(Environment& env, NcclSettings& settings) {
  for (const char* name : {"NCCL_MIN_NCHANNELS", "NCCL_MIN_CTAS", "NCCL_MIN_NRINGS"}) {
    if (const auto least = env.integer(name, 0, any_number))
      settings.min_channels = std::max(*least, settings.min_channels.value_or(0));
  }
  for (const char* name : {"NCCL_MAX_NCHANNELS", "NCCL_MAX_CTAS", "NCCL_MAX_NRINGS"}) {
    if (const auto most = env.integer(name, 1, any_number))
      settings.max_channels = std::min(*most, settings.max_channels.value_or(any_number));
  }
  settings.channels_per_network_peer = env.integer("NCCL_NCHANNELS_PER_NET_PEER", 1, any_number);
}

void read_gpu_transports(Environment& env, const GpuPreset& host, int ranks_per_node, NcclSettings& settings) {
  TransportRules& rules = settings.transports;
  const bool trusts_cpu = host.cpu == CpuVendor::amd && (ranks_per_node <= 2 || !settings.version.since(23));
  rules.p2p_level = env.level("NCCL_P2P_LEVEL").value_or(trusts_cpu ? PathType::sys : PathType::pxb);
  if (!host.p2p) rules.p2p_level = std::min(rules.p2p_level, PathType::nvb);
  if (env.flag("NCCL_P2P_DISABLE").value_or(false)) rules.p2p_level = PathType::loc;
  rules.shared_memory = !env.flag("NCCL_SHM_DISABLE").value_or(false);
  rules.nvlink_across_hosts = env.flag("NCCL_MNNVL_ENABLE").value_or(true);
  rules.pxn = !env.flag("NCCL_PXN_DISABLE").value_or(false) && settings.version.since(12);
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
  if (const auto size = env.integer("NCCL_BUFFSIZE", smallest_buffer, any_number)) settings.buffer_size = bytes(*size);
  read_channel_limits(env, settings);
  read_gpu_transports(env, cluster.host, ranks_per_node, settings);
  read_network_use(env, cluster, settings, warnings);
  settings.modelled = env.finish();
  return settings;
}

}  // namespace ringside
