#include "model/nccl/channels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/nccl/tuning_constants.hpp"

namespace ringside {
namespace {

// Unless it says otherwise, every number in this file is that of NCCL 2.28.9: see its src/enqueue.cc,
// src/graph/connect.cc, src/graph/paths.cc and src/transport/nvls.cc.
constexpr int slots_per_buffer = 8;
constexpr Bytes ll_slot = kibibytes(32);
constexpr Bytes ll128_slot = kibibytes(562.5);
constexpr Bytes smallest_chunk = kibibytes(32);
constexpr Bytes ll_threshold = kibibytes(4);
constexpr Bytes ll128_threshold = kibibytes(5);
constexpr Bytes simple_threshold = kibibytes(32);
constexpr Bytes largest_ll_send = kibibytes(16);
constexpr int sends_per_batch = 8;
/// What NCCL expects of a channel of sends, from 2.29.
constexpr Bandwidth network_send_channel_rate = gigabytes_per_second(14);
/// NCCL halves the chunk of a pipelined algorithm for shorter messages, until a channel has enough to fill the
/// pipeline. A judgement: this one count stands for its rules, which differ by algorithm.
constexpr double chunks_to_fill_a_pipeline = 8;

int power_of_two_from(int count) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))); }

int clamped_count(double count, int most) { return static_cast<int>(std::clamp<double>(count, 1, most)); }

/// RCCL runs eight blocks on each ring, or more between two GPUs.
int rccl_channels(const NcclGraphs& graphs, const GpuPreset& host) {
  const bool linked_pair = graphs.layout.ranks() == 2 && graphs.layout.island_count() == 1;
  if (graphs.local_type > PathType::nvb || host.name.starts_with("MI2")) return 4 * graphs.ring.channels;
  const int rings = graphs.layout.island_count() == 1 ? graphs.layout.ranks() - 1 : graphs.layout.distinct_channels();
  return linked_pair ? 32 : 8 * rings;
}

int nvls_channels(const NcclGraphs& graphs, const NcclSettings& settings, Generation generation) {
  const NcclVersion version = settings.version;
  const Layout& layout = graphs.layout;
  const auto has_nics_of = [&](double gigabytes) {
    return graphs.network_rate_per_gpu >= gigabytes_per_second(gigabytes);
  };
  const bool needs_fewer = version.since(30) && layout.island_count() >= 3 && has_nics_of(50) &&
                           (!has_nics_of(100) || layout.islands.front().size <= 8);
  const int on_blackwell = version.since(27) && (layout.island_count() == 1 || needs_fewer) ? 24 : 32;
  const int channels = settings.nvls_channels.value_or(generation == Generation::blackwell ? on_blackwell : 16);
  return std::min(settings.block_limits.apply(channels), most_channels(version));
}

int collective_channels(const NcclGraphs& graphs, const NcclSettings& settings, const GpuPreset& host) {
  const Generation generation = host.generation;
  const NcclVersion version = settings.version;
  const bool one_island = graphs.layout.island_count() == 1;
  if (generation == Generation::cdna)
    return std::min(settings.channel_limits.apply(rccl_channels(graphs, host)), one_island ? 128 : 64);
  int channels = 2 * graphs.ring.channels;
  const bool fast =
      !one_island && graphs.ring.local > gigabytes_per_second(45) && channels < (version.since(20) ? 16 : 32);
  if (has_multicast(generation) && fast) channels *= 2;
  channels = settings.channel_limits.apply(channels);
  // These releases add channels for NVLS after the limits, and then use them for everything.
  const bool has_nvls =
      has_multicast(generation) && settings.nvls && graphs.nvls.channels > 0 && graphs.layout.islands.front().size > 2;
  if (has_nvls && version.since(22) && !version.since(28))
    channels = std::max(channels, nvls_channels(graphs, settings, generation));
  return std::min(channels, most_channels(version));
}

int channels_per_network_peer(const NcclGraphs& graphs, const NcclSettings& settings, int send_channels, int peers) {
  if (settings.channels_per_network_peer) return *settings.channels_per_network_peer;
  if (!settings.version.since(20)) return 2;
  if (!settings.version.since(29)) return std::max(graphs.nics_per_gpu, 2 * peers > 4 * send_channels ? 1 : 2);
  const int for_the_rate = static_cast<int>(std::ceil(graphs.network_rate_per_gpu / network_send_channel_rate));
  int channels = power_of_two_from(std::max(graphs.nics_per_gpu, for_the_rate));
  while (channels > 1 && channels * divide_up(peers, sends_per_batch) > send_channels) channels /= 2;
  return channels;
}

int channels_per_local_peer(const NcclGraphs& graphs, Generation generation) {
  // NCCL runs 2 channels on each NVLink. The 8 is a judgement: an xGMI link is as fast as several NVLinks.
  return (generation == Generation::cdna && graphs.local_type == PathType::nvl ? 8 : 2) * graphs.links_to_farthest_peer;
}

Bytes send_chunk(const NcclGraphs& graphs, const NcclSettings& settings, const GpuPreset& host) {
  if (graphs.layout.island_count() == 1) return kibibytes(graphs.local_type <= PathType::nvl ? 512 : 128);
  const bool grace_blackwell = host.generation == Generation::blackwell && host.cpu == CpuVendor::arm;
  return settings.network_send_chunk.value_or(kibibytes(grace_blackwell && settings.version.since(29) ? 256 : 128));
}

/// NCCL halves the chunk, down to each floor, while a channel has fewer than so many of them.
Bytes nvls_tree_slice(Bytes chunk, Bytes per_channel) {
  for (const auto& [chunks, floor] : {std::pair{32, 256}, {16, 128}, {4, 64}, {1, 32}}) {
    while (per_channel < chunk * chunks && chunk > kibibytes(floor)) chunk = chunk / 2;
  }
  return chunk;
}

Bytes least_traffic(NcclVersion version) {
  if (version.since(29)) return kibibytes(32);
  return version.minor == 22 ? bytes(512) : kibibytes(16);
}

}  // namespace

ChannelRules::ChannelRules(const NcclGraphs& graphs, const NcclSettings& settings, const GpuPreset& host)
    : ranks_{graphs.layout.ranks()},
      islands_{graphs.layout.island_count()},
      heads_{std::max(1, graphs.nvls.channels)},
      channels_{collective_channels(graphs, settings, host)},
      nvls_channels_{nvls_channels(graphs, settings, host.generation)},
      send_channels_{power_of_two_from(channels_)},
      slot_{settings.buffer_size / slots_per_buffer},
      send_chunk_{std::min(slot_, send_chunk(graphs, settings, host))},
      nvls_chunk_{settings.nvls_chunk.value_or(kibibytes(128))},
      nvls_tree_chunk_{
          std::min(nvls_chunk_, settings.nvls_tree_chunk.value_or(islands_ >= 4 ? kibibytes(64) : nvls_chunk_))},
      simple_ring_threshold_{simple_threshold /
                             (graphs.ring.local * graphs.ring.channels <= gigabytes_per_second(12) ? 2 : 1)},
      least_traffic_{least_traffic(settings.version)},
      network_tree_share_{network_tree_shares(host.generation, islands_)} {
  const auto per_peer = [&](int stated_peers) {
    const int peers = settings.version.since(30) ? settings.most_send_peers.value_or(stated_peers) : ranks_;
    const int wanted = islands_ > 1 ? channels_per_network_peer(graphs, settings, send_channels_, peers)
                                    : channels_per_local_peer(graphs, host.generation);
    const int most = power_of_two_from(std::min(wanted, send_channels_));
    int least = most;
    // Peers start with few enough channels that all of them could run at once.
    while (least > 1 && least * ranks_ > send_channels_) least /= 2;
    return PerPeer{least, most};
  };
  per_peer_ = per_peer(ranks_);
  // nccl-tests tells NCCL that sendrecv has two peers.
  per_sendrecv_peer_ = per_peer(2);
}

int ChannelRules::channels(Algorithm algorithm) const {
  if (algorithm == Algorithm::nvls && islands_ > 1) return std::min(channels_, nvls_channels_);
  if (algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree) return nvls_channels_;
  return has_nccl_kernel(algorithm) ? channels_ : send_channels_;
}

int ChannelRules::active_channels(Option option, Collective collective, Bytes size) const {
  const auto [algorithm, protocol] = option;
  const bool ring = algorithm == Algorithm::ring;
  const double traffic = (collective == Collective::all_reduce ? 2 : 1) * (protocol == Protocol::ll ? 4 : 1);
  const int busy = clamped_count(size * traffic / least_traffic_, channels(algorithm));
  if (!ring && algorithm != Algorithm::tree) return busy;
  const PerProtocol<Bytes> thresholds{
      {ll_threshold * (ring ? ranks_ : 1), ll128_threshold, ring ? simple_ring_threshold_ : simple_threshold}};
  return clamped_count(size / thresholds[protocol], busy);
}

Bytes ChannelRules::largest_slice(Option option, Collective collective, Bytes per_channel) const {
  const auto shortened = [&](Bytes chunk) {
    return std::min(chunk, std::max(per_channel / chunks_to_fill_a_pipeline, smallest_chunk));
  };
  if (option.protocol == Protocol::ll) return ll_slot;
  if (option.protocol == Protocol::ll128)
    return option.algorithm == Algorithm::tree ? shortened(ll128_slot) : ll128_slot;
  switch (option.algorithm) {
    case Algorithm::ring: return is_rooted(collective) ? slot_ : 2 * slot_;
    case Algorithm::tree: return slot_;
    case Algorithm::nvls: return shortened(nvls_chunk_);
    case Algorithm::nvls_tree: return nvls_tree_slice(nvls_tree_chunk_, per_channel);
    case Algorithm::collnet_chain: return shortened(kibibytes(256));
    default: return shortened(slot_);
  }
}

Slicing ChannelRules::slice_collective(Option option, Collective collective, Bytes size, Bytes message) const {
  const int active = active_channels(option, collective, size);
  const Algorithm algorithm = option.algorithm;
  const bool has_heads =
      algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree || algorithm == Algorithm::collnet_direct;
  const int heads = has_heads ? heads_ : 1;
  const Bytes per_channel = (has_heads ? size / heads : message) / active;
  return {option.protocol, active, std::min(per_channel, largest_slice(option, collective, per_channel)), heads};
}

Slicing ChannelRules::slice_sends(Collective collective, Bytes message, int peers) const {
  const auto [least_per_peer, most_per_peer] = collective == Collective::sendrecv ? per_sendrecv_peer_ : per_peer_;
  const Bytes smallest_part = send_chunk_ / (islands_ > 1 ? 2 : 8);
  const Bytes largest_part = send_chunk_ * (islands_ > 1 ? 1 : 32);
  int per_peer = clamped_count(std::ceil(message / smallest_part), least_per_peer);
  while (message / per_peer > largest_part && 2 * per_peer <= most_per_peer) per_peer *= 2;
  const Bytes part = message / per_peer;
  const Protocol protocol = islands_ == 1 && part <= largest_ll_send ? Protocol::ll : Protocol::simple;
  return {protocol, std::min(send_channels_, per_peer * peers), std::min(part, send_chunk_)};
}

}  // namespace ringside
