#include "model/mpi/timing.hpp"

#include <algorithm>

namespace ringside {
namespace {

/// How much faster than from memory a process works on a buffer of this size.
double cache_gain(Bytes buffer, const Parameters& values) {
  const MpiParameters& ids = catalog().mpi;
  return 1 + (values[ids.cache_speedup] - 1) / (1 + buffer / values[ids.cache_size]);
}

class MpiStage {
 public:
  MpiStage(const CompiledSchedule& schedule, const Stage& stage, Bytes size, NetworkKind network,
           const Parameters& values)
      : stage_{stage},
        values_{values},
        network_{network},
        size_{size},
        message_{size * stage.message_share},
        ring_{schedule.algorithm == Algorithm::ring},
        rooted_{is_rooted(schedule.collective)},
        local_hops_{stage.chain.hops[Transport::shared_memory]},
        network_hops_{stage.chain.hops[Transport::network]} {}

  [[nodiscard]] Timing timing() const {
    Timing timing{
        .transfer = process_time(),
        .reduction = size_ * stage_.reduced_share / (values_[ids_.reduce_rate] * cache_gain(message_, values_)),
        .limit = Bottleneck::memory};
    Seconds longest;
    for (const ClassLoad& load : stage_.loads) {
      const Bytes carried = size_ * load.share;
      const Bandwidth usable = payload_rate(load) * load.health * load.available;
      if (load.link_class >= LinkClass::network)
        timing.wire = std::max(timing.wire, carried / (load.line_rate * load.health));
      if (carried / usable <= longest) continue;
      longest = carried / usable;
      timing.busiest = {load.link, carried, usable};
    }
    if (longest > timing.transfer) timing.limit = Bottleneck::link;
    timing.transfer = std::max(timing.transfer, longest);
    timing.latency = latency(ids_.shared_memory, local_hops_, stage_.peers - stage_.network_peers) +
                     latency(ids_.network[network_], network_hops_, stage_.network_peers) + stage_.chain.delay;
    if (ring_ && rooted_) {
      // A pipeline of segments has to fill.
      timing.latency +=
          timing.transfer * std::min(1.0, values_[ids_.segment_size] / size_) * (local_hops_ + network_hops_ - 1);
    }
    return timing;
  }

  [[nodiscard]] StageCosts costs() const {
    StageCosts costs{.timing = timing(), .pace = process_time()};
    costs.startup = costs.timing.reduction + latency(ids_.shared_memory, 0, stage_.peers - stage_.network_peers) +
                    latency(ids_.network[network_], 0, stage_.network_peers);
    costs.hop[Transport::shared_memory] = latency(ids_.shared_memory, 1, 1);
    costs.hop[Transport::network] = latency(ids_.network[network_], 1, 1);
    for (std::size_t index = 0; index < costs.efficiency.items.size(); ++index) {
      const ClassLoad load = typical_load(stage_, static_cast<LinkClass>(index));
      costs.efficiency.items[index] = payload_rate(load) / load.line_rate;
    }
    if (ring_ && rooted_) costs.pieces = size_ / values_[ids_.segment_size];
    return costs;
  }

 private:
  [[nodiscard]] Seconds latency(const MpiTransportParameters& transport, int hops, int peers) const {
    const double handshakes = message_ / (message_ + values_[transport.eager_size]);
    return (values_[transport.latency] + values_[transport.rendezvous] * handshakes) * hops +
           values_[transport.message_gap] * std::max(0, peers - 1);
  }

  [[nodiscard]] Bandwidth payload_rate(const ClassLoad& load) const {
    if (load.link_class == LinkClass::memory) return values_[ids_.socket_rate] * cache_gain(message_, values_);
    return load.line_rate *
           values_[load.link_class >= LinkClass::network ? ids_.efficiency[network_] : catalog().pcie.efficiency];
  }

  [[nodiscard]] Seconds process_time() const {
    const Bytes sent = ring_ && !rooted_ ? message_ * (local_hops_ + network_hops_) : size_ * stage_.kernel_share;
    const Seconds local = sent / (values_[ids_.shared_memory.process_rate] * cache_gain(message_, values_));
    const Seconds remote = sent / values_[ids_.network[network_].process_rate];
    if (stage_.peers <= 1) return std::max(local_hops_ > 0 ? local : Seconds{}, network_hops_ > 0 ? remote : Seconds{});
    const double remote_share = static_cast<double>(stage_.network_peers) / stage_.peers;
    return remote * remote_share + local * (1 - remote_share);
  }

  const MpiParameters& ids_ = catalog().mpi;
  const Stage& stage_;
  const Parameters& values_;
  NetworkKind network_;
  Bytes size_;
  Bytes message_;
  bool ring_;
  bool rooted_;
  int local_hops_;
  int network_hops_;
};

}  // namespace

Timing time_mpi_stage(const CompiledSchedule& schedule, const Stage& stage, Bytes size, const Conditions& conditions,
                      const Parameters& parameters) {
  return MpiStage{schedule, stage, size, conditions.network, parameters}.timing();
}

StageCosts cost_mpi_stage(const CompiledSchedule& schedule, const Stage& stage, Bytes size,
                          const Conditions& conditions, const Parameters& parameters) {
  return MpiStage{schedule, stage, size, conditions.network, parameters}.costs();
}

Timing evaluate_mpi_local(Bytes size, const Parameters& parameters) {
  const MpiParameters& ids = catalog().mpi;
  Timing timing{.launch = parameters[ids.call_overhead],
                .transfer = size / (parameters[ids.shared_memory.process_rate] * cache_gain(size, parameters))};
  if (timing.transfer > timing.launch) timing.limit = timing.bottleneck = Bottleneck::memory;
  return timing;
}

}  // namespace ringside
