#include "model/nccl/channels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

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
/// NCCL halves the chunk of a pipelined algorithm for shorter messages, until a channel has enough to fill the
/// pipeline. A judgement: this one count stands for its rules, which differ by algorithm.
constexpr double chunks_to_fill_a_pipeline = 8;

int power_of_two_from(int count) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))); }

int clamped_count(double count, int most) { return static_cast<int>(std::clamp<double>(count, 1, most)); }

int collective_channels(const NcclGraphs& graphs, const NcclSettings& settings, Generation generation) {
  int channels = 2 * graphs.ring.channels;
  const bool fast = graphs.layout.island_count() > 1 && graphs.ring.local > gigabytes_per_second(45) &&
                    channels < (settings.version.since(20) ? 16 : 32);
  // RCCL runs more blocks on each ring than NCCL does.
  if ((generation >= Generation::hopper && fast) || generation == Generation::cdna) channels *= 2;
  channels = std::max(std::min(channels, settings.max_channels.value_or(channels)), settings.min_channels.value_or(1));
  return std::min(channels, most_channels(settings.version));
}

int nvls_channels(const NcclGraphs& graphs, const NcclSettings& settings, Generation generation) {
  const int on_blackwell = graphs.layout.island_count() > 1 ? 32 : 24;
  const int channels = generation == Generation::blackwell ? on_blackwell : 16;
  return std::min(channels, settings.max_channels.value_or(channels));
}

int channels_per_peer(const NcclGraphs& graphs, const NcclSettings& settings, Generation generation,
                      int send_channels) {
  // NCCL runs 2 channels on each NVLink. The 8 is a judgement: an xGMI link is as fast as several NVLinks.
  int channels =
      (generation == Generation::cdna && graphs.local_type == PathType::nvl ? 8 : 2) * graphs.links_to_farthest_peer;
  if (graphs.layout.island_count() > 1) {
    const bool crowded = 2 * graphs.layout.ranks() > 4 * send_channels;
    channels = settings.channels_per_network_peer.value_or(crowded ? 1 : 2);
  }
  return power_of_two_from(std::min(channels, send_channels));
}

}  // namespace

ChannelRules::ChannelRules(const NcclGraphs& graphs, const NcclSettings& settings, Generation generation)
    : ranks_{graphs.layout.ranks()},
      islands_{graphs.layout.island_count()},
      heads_{std::max(1, graphs.nvls.channels)},
      channels_{collective_channels(graphs, settings, generation)},
      nvls_channels_{nvls_channels(graphs, settings, generation)},
      send_channels_{power_of_two_from(channels_)},
      most_per_peer_{channels_per_peer(graphs, settings, generation, send_channels_)},
      least_per_peer_{most_per_peer_},
      slot_{settings.buffer_size / slots_per_buffer},
      send_chunk_{std::min(slot_, kibibytes(islands_ == 1 && graphs.local_type <= PathType::nvl ? 512 : 128))},
      simple_ring_threshold_{simple_threshold /
                             (graphs.ring.local * graphs.ring.channels <= gigabytes_per_second(12) ? 2 : 1)},
      least_traffic_{kibibytes(settings.version.since(30) ? 32 : 16)} {
  // Peers start with few enough channels that all of them could run at once.
  while (least_per_peer_ > 1 && least_per_peer_ * ranks_ > send_channels_) least_per_peer_ /= 2;
}

int ChannelRules::channels(Algorithm algorithm) const {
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
    case Algorithm::nvls: return shortened(kibibytes(128));
    case Algorithm::nvls_tree: return shortened(kibibytes(islands_ >= 4 ? 64 : 128));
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

Slicing ChannelRules::slice_sends(Bytes message, int peers) const {
  const Bytes smallest_part = send_chunk_ / (islands_ > 1 ? 2 : 8);
  const Bytes largest_part = send_chunk_ * (islands_ > 1 ? 1 : 32);
  int per_peer = clamped_count(std::ceil(message / smallest_part), least_per_peer_);
  while (message / per_peer > largest_part && 2 * per_peer <= most_per_peer_) per_peer *= 2;
  const Bytes part = message / per_peer;
  const Protocol protocol = islands_ == 1 && part <= largest_ll_send ? Protocol::ll : Protocol::simple;
  return {protocol, std::min(send_channels_, per_peer * peers), std::min(part, send_chunk_)};
}

}  // namespace ringside
