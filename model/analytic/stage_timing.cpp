#include "model/analytic/stage_timing.hpp"

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

// As in NCCL's source: a ring's chunk has two slices, and a vertex of a tree two children.
constexpr double slices_per_lap = 2;
constexpr double children_in_tree = 2;
/// A judgement: under LL a GPU passes on a message's first half while the second is on its way.
constexpr double ll_pieces_in_ring = 2;

/// The time that one resource (links, the proxy thread, or the kernel) needs for all of a stage's data.
struct Limit {
  Seconds time;
  Seconds reducing;  ///< the part of it that is owed to reduction
  Bottleneck cause = Bottleneck::link;
};

Limit tighter(const Limit& a, const Limit& b) { return b.time > a.time ? b : a; }

struct LinkLimits {
  Limit links;
  Limit messages;
  std::optional<BusiestLink> busiest;
  Seconds wire;
  // Without faults, which slow one hop of a chain and not all of them.
  Seconds healthy_local;
  Seconds healthy_network;
};

class StageModel {
 public:
  StageModel(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol, Bytes size,
             const Conditions& conditions, const Parameters& parameters)
      : schedule_{schedule},
        stage_{stage},
        size_{size},
        conditions_{conditions},
        values_{parameters},
        sends_{!has_nccl_kernel(schedule.algorithm)},
        slicing_{sends_ ? conditions.channels.slice_sends(schedule.collective, size * stage.message_share, stage.peers)
                        : conditions.channels.slice_collective({schedule.algorithm, protocol}, schedule.collective,
                                                               size, size * stage.message_share)},
        gpu_{ids_.gpu[conditions.generation]},
        network_{ids_.network[conditions.network]},
        protocol_{ids_.protocol[slicing_.protocol]},
        algorithm_{ids_.algorithm[schedule.algorithm]},
        kernel_{ids_.kernel[schedule.collective]} {}

  [[nodiscard]] Timing timing() const {
    const LinkLimits limits = link_limits();
    const Limit wires = tighter(limits.links, limits.messages);
    const Limit kernel = kernel_limit();
    const Limit tightest = tighter(wires, kernel);
    const Seconds stream = stream_time(wires.time, kernel.time);
    const Seconds chain = chain_time(std::max(limits.healthy_local, kernel.time), limits.healthy_network);
    const Seconds reduction = stream * (tightest.reducing / tightest.time);
    return {.latency = startup() + exposed(chain, stream) + stage_.chain.delay * exposed_fill(),
            .transfer = stream - reduction,
            .reduction = reduction,
            .wire = limits.wire,
            .protocol = slicing_.protocol,
            .channels = slicing_.channels,
            .limit = tightest.cause,
            .busiest = limits.busiest};
  }

  [[nodiscard]] StageCosts costs() const {
    const LinkLimits limits = link_limits();
    const Seconds kernel = kernel_limit().time;
    const Seconds stream = std::max({limits.links.time, limits.messages.time, kernel});
    // The drift of channels in an NVSwitch is random, which a simulation without chance cannot show.
    StageCosts costs{.timing = timing(),
                     .startup = startup() + with_skew(stream) - stream,
                     .pace = kernel,
                     .is_paced_by_connection = schedule_.algorithm == Algorithm::tree,
                     .network_pace = limits.messages.time,
                     .exposed_fill = exposed_fill()};
    for (std::size_t index = 0; index < costs.efficiency.items.size(); ++index) {
      const ClassLoad load = typical_load(stage_, static_cast<LinkClass>(index));
      const LinkParameters link = link_ids(load.link_class);
      costs.efficiency.items[index] = healthy_payload_rate(load, link) / load.line_rate /
                                      (1 + values_[link.reduce_cost] * load.reduced_share / load.share);
    }
    for (const Transport transport : transport_names.values()) costs.hop[transport] = hop_latency(transport);
    if (is_closed_ring()) {
      cut_for_ring(limits, costs);
    } else {
      cut_for_pipeline(limits, costs);
    }
    return costs;
  }

 private:
  /// The CPU's proxy waits for more of a slice than a GPU does. `simulated` is the share that the pieces already show.
  [[nodiscard]] Seconds proxy_wait(const LinkLimits& limits, double simulated) const {
    const double share = values_[protocol_.network_forwarding] * straggling() * values_[algorithm_.fill_factor];
    return limits.healthy_network / rounds() * std::max(0.0, share - simulated);
  }

  void cut_for_ring(const LinkLimits& limits, StageCosts& costs) const {
    costs.pieces = slicing_.protocol == Protocol::ll ? ll_pieces_in_ring : 1;
    // A long message goes round in several laps, which the simulation folds into one.
    const double laps = std::max(1.0, rounds() / stage_.chain.length() / slices_per_lap);
    for (Seconds& hop : costs.hop.items) hop = hop * laps;
    costs.hop[Transport::network] += proxy_wait(limits, 1 / costs.pieces);
  }

  /// A piece is the part of a slice that a hop waits for.
  void cut_for_pipeline(const LinkLimits& limits, StageCosts& costs) const {
    const double piece = values_[protocol_.local_forwarding] * values_[algorithm_.fill_factor];
    costs.pieces = piece > 0 ? rounds() / piece : HUGE_VAL;
    // Where two trees share a NIC, a hop's own piece is half of what the NIC has to send.
    const bool has_two_trees = schedule_.algorithm == Algorithm::tree || schedule_.algorithm == Algorithm::nvls_tree;
    costs.hop[Transport::network] +=
        proxy_wait(limits, stage_.chain.length() > 1 ? piece / (has_two_trees ? 2 : 1) : 0);
    // The last receiver still has to copy the last piece out of its buffer.
    if (hops(Transport::network) < stage_.chain.length())
      costs.startup += std::max(limits.healthy_local, costs.pace) * piece / rounds() * exposed_fill();
  }

  [[nodiscard]] bool is_closed_ring() const {
    return schedule_.algorithm == Algorithm::ring && !is_rooted(schedule_.collective);
  }
  [[nodiscard]] Seconds stream_time(Seconds wires, Seconds kernel) const {
    return with_skew(soft_max(wires, kernel, values_[ids_.limit_sharpness]));
  }
  [[nodiscard]] int hops(Transport transport) const { return stage_.chain.hops[transport]; }
  [[nodiscard]] bool crosses_network() const { return hops(Transport::network) > 0; }
  [[nodiscard]] bool simple_sends() const { return sends_ && slicing_.protocol == Protocol::simple; }

  /// How often each channel passes a slice on.
  [[nodiscard]] double rounds() const {
    return std::max(1.0, size_ * stage_.kernel_share / (slicing_.slice * slicing_.channels * slicing_.heads));
  }

  /// Whether a link class counts towards the network hops. PCIe does, unless GPUs also use it among themselves.
  [[nodiscard]] bool serves_network(LinkClass link) const {
    return link >= LinkClass::network ||
           (!joins_gpus(link) && hops(Transport::pcie) + hops(Transport::shared_memory) == 0);
  }

  [[nodiscard]] LinkParameters link_ids(LinkClass link) const {
    if (link == LinkClass::pcie_root && stage_.staged && serves_network(link)) return ids_.pcie_staged;
    return ids_.link(link, conditions_.generation, conditions_.pcie_gen, conditions_.network);
  }

  [[nodiscard]] double multicast_efficiency() const {
    return values_[gpu_.multicast_efficiency] *
           (conditions_.domain_spans_hosts ? values_[ids_.domain_multicast_share] : 1) *
           (crosses_network() ? values_[ids_.network_multicast_share] : 1);
  }

  /// Trees and sends have many flows in and out of each NIC, which meet in the switches more often as a job grows.
  [[nodiscard]] double congestion() const {
    const double doublings = conditions_.doublings_of_hosts - std::log2(values_[ids_.uncongested_hosts]);
    return 1 + values_[algorithm_.congestion] * std::max(0.0, doublings);
  }

  [[nodiscard]] Bandwidth healthy_payload_rate(const ClassLoad& load, const LinkParameters& link) const {
    const bool multicast = stage_.multicast && load.link_class == LinkClass::nvswitch;
    Bandwidth rate = load.line_rate * (multicast ? multicast_efficiency() : values_[link.efficiency]);
    if (load.link_class == LinkClass::network) rate = std::min(rate, values_[network_.nic_limit]);
    if (sends_ && crosses_network() && !joins_gpus(load.link_class)) rate = rate * values_[network_.send_efficiency];
    if (load.link_class >= LinkClass::network) rate = rate / congestion();
    const bool remote = crosses_network() && serves_network(load.link_class);
    rate = rate * (remote ? values_[protocol_.network_efficiency] * values_[algorithm_.network_efficiency]
                          : values_[protocol_.local_efficiency]);
    return rate * values_[protocol_.payload] / (1 + values_[link.duplex_cost] * load.reverse_share / load.share);
  }

  /// Of a link's load, the part that one hop's slice has to wait for. A slice's hops follow each other, so on a link
  /// that many hops share it meets only the other child's slice, and in the chain inside a host none.
  [[nodiscard]] double own_part(const ClassLoad& load) const {
    if (is_closed_ring()) return 1;
    const bool is_in_chain = stage_.chain.length() > 1 && !serves_network(load.link_class);
    return std::min(1.0, (is_in_chain ? 1 : children_in_tree) * stage_.message_share / load.share);
  }

  [[nodiscard]] LinkLimits link_limits() const {
    LinkLimits limits;
    for (const ClassLoad& load : stage_.loads) {
      const LinkParameters link = link_ids(load.link_class);
      const Bytes carried = size_ * load.share * std::max(1.0, load.one_channel_slowdown / slicing_.channels);
      const Bandwidth usable = healthy_payload_rate(load, link) * load.health * load.available;
      const Seconds reducing = carried / usable * (values_[link.reduce_cost] * load.reduced_share / load.share);
      const Seconds time = carried / usable + reducing;
      if (time > limits.links.time) {
        limits.links = {time, reducing};
        limits.busiest = {load.link, carried, usable};
      }
      if (load.link_class == LinkClass::network) limits.messages = tighter(limits.messages, message_limit(carried));
      limits.wire = std::max(limits.wire, size_ * load.share / (load.line_rate * load.health));
      Seconds& healthy = serves_network(load.link_class) ? limits.healthy_network : limits.healthy_local;
      healthy = std::max(healthy, time * load.health * load.available * own_part(load));
    }
    return limits;
  }

  /// The CPU's proxy thread posts every slice, and under LL checks every flag in it first.
  [[nodiscard]] Limit message_limit(Bytes through_nic) const {
    const double slices = through_nic / slicing_.slice;
    const bool ring = schedule_.algorithm == Algorithm::ring;
    // A ring has few slices in flight, so each waits for the proxy, however many of its hops are local.
    const Seconds gap =
        ring ? values_[network_.ring_gap] * values_[protocol_.ring_gap_factor] : values_[network_.message_gap];
    // The first slice's cost is part of the hop's latency.
    const double first = ring ? 1 / rounds() : std::min(1.0, slicing_.slice / (size_ * stage_.message_share));
    Seconds time = gap * slices * (sends_ ? 1 : 1 - first);
    if (slicing_.protocol == Protocol::ll) {
      const Bandwidth each = values_[ids_.ll_network_channel_rate] * (ring ? 1 : values_[ids_.ll_tree_network_share]);
      time = soft_max(time, size_ * stage_.kernel_share / (each * slicing_.channels), values_[ids_.ring_overlap]);
    }
    if (sends_) {
      // Each channel of a send has few slices in flight, however idle the NIC is.
      const int per_peer = std::max(1, slicing_.channels / stage_.peers);
      const double in_a_row = size_ * stage_.message_share / (slicing_.slice * per_peer);
      time = std::max({time, values_[ids_.send_slice_gap] * (in_a_row - 1),
                       values_[network_.peer_cost] * (stage_.network_peers - 1)});
    }
    return {.time = time, .cause = Bottleneck::messages};
  }

  [[nodiscard]] double network_tree_share() const {
    return schedule_.algorithm == Algorithm::tree ? conditions_.channels.network_tree_share(slicing_.protocol) : 1;
  }

  [[nodiscard]] Limit kernel_limit() const {
    const bool buffers_on_host = stage_.staged || hops(Transport::shared_memory) > 0;
    const Bandwidth each = values_[simple_sends() ? gpu_.send_channel_rate : gpu_.channel_rate[slicing_.protocol]] *
                           values_[algorithm_.channel_rate_share] * values_[kernel_.rate_share] *
                           (buffers_on_host ? values_[ids_.staged_channel_share] : 1) * network_tree_share();
    const Seconds reducing = size_ * stage_.reduced_share / values_[gpu_.reduce_rate];
    Seconds moving = size_ * stage_.kernel_share / (each * slicing_.channels);
    // A ring hands over one slice at a time, which binds only where NCCL_BUFFSIZE makes them small.
    if (is_closed_ring() && slicing_.protocol == Protocol::simple &&
        conditions_.channels.is_full_ring_slice(slicing_.slice))
      moving = std::max(moving, values_[gpu_.link_latency[Protocol::simple]] * (rounds() - 1));
    return {moving + reducing, reducing, Bottleneck::channels};
  }

  /// Channels that contend in an NVSwitch drift apart like a random walk, and the call ends with the last of them.
  [[nodiscard]] Seconds with_skew(Seconds stream) const {
    if (slicing_.protocol != Protocol::simple || crosses_network() || !stage_.through_nvswitch) return stream;
    return stream + Seconds{std::sqrt(stream.value() * values_[algorithm_.switch_skew].value() * (1 - 1 / rounds()))};
  }

  [[nodiscard]] Seconds startup() const {
    Seconds time = values_[gpu_.kernel_latency] * values_[kernel_.latency_share] + values_[algorithm_.startup] +
                   values_[simple_sends() ? ids_.send_simple_startup : protocol_.startup];
    if (stage_.multicast && (crosses_network() || conditions_.domain_spans_hosts)) {
      time += values_[crosses_network() ? ids_.nvls_network_head_cost : ids_.nvls_domain_head_cost] * slicing_.heads;
    }
    if (conditions_.fetches_work_from_host) time += values_[ids_.work_fetch] * (slicing_.channels - 1);
    if (schedule_.algorithm == Algorithm::pat) time += values_[ids_.pat_rank_cost] * schedule_.ranks;
    if (sends_) {
      time += values_[ids_.local_peer_cost] * std::max(0, stage_.peers - stage_.network_peers - 1);
      // A send waits for its receiver's word that a buffer is ready.
      if (stage_.network_peers > 0) time += values_[network_.latency];
      // The CPU reads an AMD GPU's memory directly.
      if (slicing_.slice <= values_[ids_.inline_size] && conditions_.generation != Generation::cdna)
        time += values_[network_.inline_cost] * stage_.network_peers;
    }
    return time;
  }

  [[nodiscard]] Seconds hop_latency(Transport transport) const {
    const auto bulk = [&](Parameter<Bytes> half_way, Ratio sharpness) {
      return 1 / (1 + std::pow(values_[half_way] / slicing_.slice, values_[sharpness]));
    };
    if (transport == Transport::network) {
      const double tiers = std::max(0.0, conditions_.doublings_of_hosts - std::log2(values_[ids_.hosts_per_switch]));
      return values_[network_.latency] * (1 + values_[network_.latency_growth] * tiers) +
             values_[protocol_.network_latency] +
             values_[network_.bulk_latency] * bulk(ids_.network_bulk_size, ids_.network_bulk_sharpness);
    }
    const PerTransport<Time> alphas{
        {gpu_.link_latency[slicing_.protocol], protocol_.pcie_latency, protocol_.shared_memory_latency}};
    return (values_[alphas[transport]] +
            values_[protocol_.bulk_latency] * bulk(ids_.local_bulk_size, ids_.local_bulk_sharpness)) *
           values_[algorithm_.hop_factor] * values_[kernel_.latency_share];
  }

  /// Each level of a tree waits for the later of two children, so its slices fall behind more as it deepens.
  [[nodiscard]] double straggling() const {
    if (sends_ || schedule_.algorithm == Algorithm::ring) return 1;
    return 1 + values_[ids_.tree_straggling] * std::max(0.0, conditions_.doublings_of_hosts - 1);
  }

  /// One slice's way over a hop, given the time that all slices take on each kind of hop.
  [[nodiscard]] Seconds hop_time(Transport transport, Seconds local_stream, Seconds network_stream) const {
    const Seconds held = transport == Transport::network
                             ? network_stream * values_[protocol_.network_forwarding] * straggling()
                             : local_stream * values_[protocol_.local_forwarding];
    return hop_latency(transport) + held * values_[algorithm_.fill_factor] / rounds();
  }

  [[nodiscard]] Seconds chain_time(Seconds local_stream, Seconds network_stream) const {
    Seconds chain;
    for (const Transport transport : transport_names.values()) {
      if (hops(transport) > 0) chain += hop_time(transport, local_stream, network_stream) * hops(transport);
    }
    return chain;
  }

  [[nodiscard]] double exposed_fill() const {
    if (!is_rooted(schedule_.collective) || !conditions_.back_to_back) return 1;
    // The root starts the next call while this one is still on its way. But a kernel ends with its last channel, and
    // the channels reach a GPU at different times.
    const double skew = sends_ ? 0 : values_[crosses_network() ? ids_.exposed_network_skew : ids_.exposed_local_skew];
    return std::min(1.0, values_[protocol_.exposed_fill] + skew * (1 - 1.0 / slicing_.channels));
  }

  [[nodiscard]] Seconds exposed(Seconds chain, Seconds stream) const {
    // In a ring every rank starts at once, so the links are busy while a slice travels.
    return is_closed_ring() ? soft_max(stream, chain, values_[ids_.ring_overlap]) - stream : chain * exposed_fill();
  }

  const Catalog& ids_ = catalog();
  const CompiledSchedule& schedule_;
  const Stage& stage_;
  Bytes size_;
  const Conditions& conditions_;
  const Parameters& values_;
  bool sends_;
  Slicing slicing_;
  const GpuParameters& gpu_;
  const NetworkParameters& network_;
  const ProtocolParameters& protocol_;
  const AlgorithmParameters& algorithm_;
  const KernelParameters& kernel_;
};

}  // namespace

Seconds soft_max(Seconds a, Seconds b, double sharpness) {
  const Seconds larger = std::max(a, b);
  const Seconds smaller = std::min(a, b);
  return smaller.value() <= 0 ? larger : larger * std::pow(1 + std::pow(smaller / larger, sharpness), 1 / sharpness);
}

Timing time_stage(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol, Bytes size,
                  const Conditions& conditions, const Parameters& parameters) {
  return StageModel{schedule, stage, protocol, size, conditions, parameters}.timing();
}

StageCosts cost_stage(const CompiledSchedule& schedule, const Stage& stage, Protocol protocol, Bytes size,
                      const Conditions& conditions, const Parameters& parameters) {
  return StageModel{schedule, stage, protocol, size, conditions, parameters}.costs();
}

}  // namespace ringside
