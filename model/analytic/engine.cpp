#include "model/analytic/engine.hpp"

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

/// The p-norm: the sum for a sharpness of 1, tending to the larger of the two.
Seconds soft_max(Seconds a, Seconds b, double sharpness) {
  const Seconds larger = std::max(a, b);
  const Seconds smaller = std::min(a, b);
  return smaller.value() <= 0 ? larger : larger * std::pow(1 + std::pow(smaller / larger, sharpness), 1 / sharpness);
}

/// A time, and the part of it that is owed to reduction.
struct Limit {
  Seconds time;
  Seconds reducing;
  Bottleneck cause = Bottleneck::link;
};

const Limit& tighter(const Limit& a, const Limit& b) { return b.time > a.time ? b : a; }

class StageModel {
 public:
  StageModel(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol, Bytes size,
             const Conditions& conditions, const Parameters& parameters)
      : schedule_{schedule},
        stage_{stage},
        size_{size},
        conditions_{conditions},
        p_{parameters},
        sends_{!is_native(schedule.algorithm)},
        slicing_{sends_ ? conditions.channels.slice_sends(size * stage.message_share, stage.peers)
                        : conditions.channels.slice_collective({schedule.algorithm, protocol}, schedule.collective,
                                                               size, size * stage.message_share)},
        gpu_{ids_.gpu[conditions.generation]},
        network_{ids_.network[conditions.network]},
        protocol_{ids_.protocol[slicing_.protocol]},
        algorithm_{ids_.algorithm[schedule.algorithm]} {}

  [[nodiscard]] Timing timing() const {
    Timing timing{.protocol = slicing_.protocol, .channels = slicing_.channels};
    Limit local;
    Limit network;
    Limit messages{.cause = Bottleneck::messages};
    for (const ClassLoad& load : stage_.loads) {
      const Bytes carried = size_ * load.share * std::max(1.0, load.crowding / slicing_.channels);
      const Bandwidth usable = usable_rate(load);
      const Limit link = link_limit(load, carried / usable);
      if (link.time > std::max(local.time, network.time)) timing.busiest = {load.link, carried, usable};
      timing.wire = std::max(timing.wire, size_ * load.share / load.rate);
      Limit& side = load.link_class == LinkClass::network || feeds_network(load) ? network : local;
      side = tighter(side, link);
      if (load.link_class == LinkClass::network) messages.time = message_time(carried);
    }
    const Limit kernel = kernel_limit();
    const Limit& wires = tighter(tighter(local, network), messages);
    const Limit& tightest = tighter(wires, kernel);
    const double sharpness = p_[ids_.limit_sharpness];
    const Seconds stream = skewed(soft_max(wires.time, kernel.time, sharpness));

    const Seconds total = with_fill(stream, std::max(local.time, kernel.time), network.time) + startup();
    timing.reduction = stream * (tightest.reducing / tightest.time);
    timing.transfer = stream - timing.reduction;
    timing.latency = total - stream;
    timing.limit = tightest.cause;
    return timing;
  }

 private:
  [[nodiscard]] int hops(Transport transport) const { return stage_.chain.hops[transport]; }

  /// How often each channel passes a slice on.
  [[nodiscard]] double rounds() const {
    return std::max(1.0, size_ * stage_.kernel_share / (slicing_.slice * slicing_.channels * slicing_.heads));
  }

  [[nodiscard]] bool feeds_network(const ClassLoad& load) const {
    return !joins_gpus(load.link_class) && hops(Transport::pcie) + hops(Transport::shared_memory) == 0;
  }

  [[nodiscard]] LinkParameters link_ids(const ClassLoad& load) const {
    if (load.link_class == LinkClass::pcie_root && stage_.staged) return ids_.pcie_staged;
    return ids_.link(load.link_class, conditions_.generation, conditions_.pcie_gen, conditions_.network);
  }

  [[nodiscard]] Bandwidth usable_rate(const ClassLoad& load) const {
    const LinkParameters link = link_ids(load);
    const bool multicast = stage_.multicast && load.link_class == LinkClass::nvswitch;
    Bandwidth rate = load.rate * p_[multicast ? gpu_.multicast_efficiency : link.efficiency];
    if (multicast && conditions_.domain_spans_hosts) rate = rate * p_[ids_.domain_multicast_share];
    if (multicast && hops(Transport::network) > 0) rate = rate * p_[ids_.network_multicast_share];
    if (load.link_class == LinkClass::network) rate = std::min(rate, p_[network_.nic_limit]);

    if (sends_ && stage_.network_peers > 0 && !joins_gpus(load.link_class)) rate = rate * p_[network_.send_efficiency];
    return rate * p_[protocol_.payload] / (1 + p_[link.duplex_cost] * load.reverse_share / load.share);
  }

  [[nodiscard]] Limit link_limit(const ClassLoad& load, Seconds moving) const {
    const Seconds reducing = moving * (p_[link_ids(load).reduce_cost] * load.reduced_share / load.share);
    return {moving + reducing, reducing};
  }

  /// The CPU's proxy thread posts every slice, and under LL checks every flag in it first.
  [[nodiscard]] Seconds message_time(Bytes through_nic) const {
    const Seconds posting = p_[network_.message_gap] * (through_nic / slicing_.slice);
    if (slicing_.protocol != Protocol::ll) return posting;
    return posting + size_ * stage_.kernel_share / (p_[ids_.ll_network_channel_rate] * slicing_.channels);
  }

  [[nodiscard]] Limit kernel_limit() const {
    const Bandwidth ring_rate = p_[gpu_.channel_rate[slicing_.protocol]];
    Bandwidth each = sends_ && slicing_.protocol == Protocol::simple ? p_[gpu_.send_channel_rate] : ring_rate;
    if (stage_.staged) each = each * p_[ids_.staged_channel_share];
    const Seconds reducing = size_ * stage_.reduced_share / p_[gpu_.reduce_rate];
    const Seconds moving = size_ * stage_.kernel_share / (each * p_[algorithm_.channel_rate_share] * slicing_.channels);
    return {moving + reducing, reducing, Bottleneck::channels};
  }

  /// Channels that contend in an NVSwitch drift apart like a random walk, and the call ends with the last of them.
  [[nodiscard]] Seconds skewed(Seconds stream) const {
    const bool drifts = slicing_.protocol == Protocol::simple && hops(Transport::network) == 0 &&
                        stage_.loads.front().link_class == LinkClass::nvswitch;
    if (!drifts) return stream;
    return stream + Seconds{std::sqrt(stream.value() * p_[algorithm_.switch_skew].value() * (1 - 1 / rounds()))};
  }

  [[nodiscard]] Seconds startup() const {
    const int local_peers = stage_.peers - stage_.network_peers;
    const bool simple_sends = sends_ && slicing_.protocol == Protocol::simple;
    Seconds time = p_[gpu_.kernel_latency] + p_[simple_sends ? ids_.send_simple_startup : protocol_.startup] +
                   p_[algorithm_.startup];
    const bool spans_hosts = conditions_.domain_spans_hosts || hops(Transport::network) > 0;
    if (stage_.multicast && spans_hosts) time += p_[ids_.nvls_head_cost] * slicing_.heads;
    if (conditions_.fetches_work_from_host) time += p_[ids_.work_fetch] * (slicing_.channels - 1);
    if (schedule_.algorithm == Algorithm::pat) time += p_[ids_.pat_rank_cost] * schedule_.ranks;
    if (sends_) {
      time += p_[ids_.local_peer_cost] * std::max(0, local_peers - 1) +
              p_[network_.peer_cost] * std::max(0, stage_.network_peers - 1);
    }
    return time;
  }

  [[nodiscard]] Seconds hop_latency(Transport transport) const {
    const Bytes slice = slicing_.slice;
    if (transport == Transport::network) {
      return p_[network_.latency] + p_[protocol_.network_latency] +
             p_[network_.bulk_latency] * (slice / (slice + p_[ids_.network_bulk_size]));
    }
    const PerTransport<Time> latencies{
        {gpu_.link_latency[slicing_.protocol], protocol_.pcie_latency, protocol_.shared_memory_latency}};
    return (p_[latencies[transport]] + p_[protocol_.bulk_latency] * (slice / (slice + p_[ids_.local_bulk_size]))) *
           p_[algorithm_.hop_factor];
  }

  /// Adds the time that one slice takes along the longest chain, as far as the other slices do not hide it.
  [[nodiscard]] Seconds with_fill(Seconds stream, Seconds local_stream, Seconds network_stream) const {
    Seconds chain;

    for (const Transport transport : transport_names.values()) {
      if (hops(transport) == 0) continue;
      const Seconds waiting = transport == Transport::network ? network_stream * p_[protocol_.network_forwarding]
                                                              : local_stream * p_[protocol_.local_forwarding];
      const Seconds hop = hop_latency(transport) + waiting * p_[algorithm_.fill_factor] / rounds();
      chain += hop * hops(transport);
    }

    // In a ring every rank starts at once, so the links are busy while a slice travels.
    if (schedule_.algorithm == Algorithm::ring && !is_rooted(schedule_.collective))
      return soft_max(stream, chain, p_[ids_.ring_overlap]);
    // The root starts the next call while this one is still on its way.
    if (is_rooted(schedule_.collective) && conditions_.back_to_back) return stream + chain * p_[protocol_.exposed_fill];
    return stream + chain;
  }

  const Catalog& ids_ = catalog();
  const CompiledSchedule& schedule_;
  const Stage& stage_;
  Bytes size_;
  const Conditions& conditions_;
  const Parameters& p_;
  bool sends_;
  Slicing slicing_;
  const GpuParameters& gpu_;
  const NetworkParameters& network_;
  const ProtocolParameters& protocol_;
  const AlgorithmParameters& algorithm_;
};

Seconds copy_time(Bytes size, const Conditions& conditions, const Parameters& parameters) {
  return 2 * size / (conditions.memory_bandwidth * parameters[catalog().copy_efficiency]);
}

/// Calls that are queued back to back overlap their launches with the GPUs' work, so the host sets only a floor.
void add_launch(Timing& timing, Seconds per_gpu, const Conditions& conditions, const Parameters& parameters) {
  const Seconds host = per_gpu * conditions.gpus_per_thread;
  const Seconds device = timing.total();
  timing.launch =
      conditions.back_to_back ? soft_max(host, device, parameters[catalog().launch_sharpness]) - device : host;
  if (host > device) timing.bottleneck = Bottleneck::launch;
}

}  // namespace

Timing evaluate(const CompiledSchedule& schedule, Protocol protocol, Bytes size, const Conditions& conditions,
                const Parameters& parameters) {
  const Catalog& ids = catalog();
  Timing sum;
  Timing longest;
  Seconds launches;
  for (const Stage& stage : schedule.stages) {
    const Timing part = StageModel{schedule, stage, protocol, size, conditions, parameters}.timing();
    if (part.total() > longest.total()) longest = part;
    sum.latency += part.latency;
    sum.transfer += part.transfer;
    sum.reduction += part.reduction;
    sum.wire += part.wire;
    launches += parameters[ids.launch_per_gpu] +
                parameters[ids.launch_per_peer] * (is_native(schedule.algorithm) ? 0 : stage.peers);
  }
  // The hypercube test copies its own share into place before its first round.
  if (schedule.collective == Collective::hypercube)
    sum.transfer += copy_time(size / schedule.ranks, conditions, parameters);
  sum.protocol = longest.protocol;
  sum.channels = longest.channels;
  sum.busiest = longest.busiest;
  sum.limit = longest.limit;
  sum.bottleneck = sum.latency > sum.transfer + sum.reduction ? Bottleneck::latency : longest.limit;
  add_launch(sum, launches, conditions, parameters);
  return sum;
}

Timing evaluate_local(Bytes size, const Conditions& conditions, const Parameters& parameters) {
  const Catalog& ids = catalog();
  if (size == Bytes{}) return {.launch = parameters[ids.launch_empty] * conditions.gpus_per_thread};
  Timing timing{.transfer = copy_time(size, conditions, parameters),
                .limit = Bottleneck::memory,
                .bottleneck = Bottleneck::memory};
  add_launch(timing, parameters[ids.launch_per_gpu], conditions, parameters);
  return timing;
}

}  // namespace ringside
