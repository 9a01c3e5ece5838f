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
  MpiStage(const CompiledSchedule& schedule, const Stage& stage, Bytes size, const Conditions& conditions,
           const Parameters& values)
      : stage_{stage},
        conditions_{conditions},
        values_{values},
        network_{ids_.network[conditions.network]},
        size_{size},
        message_{size * stage.message_share},
        ring_{schedule.algorithm == Algorithm::ring},
        rooted_{is_rooted(schedule.collective)},
        network_hops_{stage.chain.hops[Transport::network]},
        local_hops_{stage.chain.length() - network_hops_},
        cached_{cache_gain(message_, values)} {}

  [[nodiscard]] Timing timing() const {
    Timing timing{.transfer = process_time(), .reduction = reduction_time(), .limit = Bottleneck::memory};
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
    timing.latency = local_latency(local_hops_, stage_.peers - stage_.network_peers) +
                     latency(network_, network_hops_, stage_.network_peers) + stage_.chain.delay;
    if (ring_ && rooted_) {
      // A pipeline of segments has to fill.
      timing.latency +=
          timing.transfer * std::min(1.0, values_[ids_.segment_size] / size_) * (local_hops_ + network_hops_ - 1);
    }
    return timing;
  }

  [[nodiscard]] StageCosts costs() const {
    StageCosts costs{.timing = timing(), .pace = process_time()};
    costs.startup = costs.timing.reduction + local_latency(0, stage_.peers - stage_.network_peers) +
                    latency(network_, 0, stage_.network_peers);
    costs.hop.items.fill(local_latency(1, 1));
    costs.hop[Transport::network] = latency(network_, 1, 1);
    for (std::size_t index = 0; index < costs.efficiency.items.size(); ++index) {
      const ClassLoad load = typical_load(stage_, static_cast<LinkClass>(index));
      costs.efficiency.items[index] = payload_rate(load) / load.line_rate;
    }
    if (ring_ && rooted_) costs.pieces = size_ / values_[ids_.segment_size];
    return costs;
  }

 private:
  /// From 0 for a message that is sent eagerly to 1 for one that waits for its receiver.
  [[nodiscard]] double handshakes(const MpiTransportParameters& transport) const {
    return message_ / (message_ + values_[transport.eager_size]);
  }

  [[nodiscard]] Seconds latency(const MpiTransportParameters& transport, int hops, int peers) const {
    const double doublings = &transport == &network_ ? std::max(0.0, conditions_.doublings_of_hosts - 1) : 0;
    const Seconds tiny = values_[transport.latency] * (1 + values_[ids_.latency_growth] * doublings);
    return (tiny + values_[transport.rendezvous] * handshakes(transport)) * hops +
           values_[transport.message_gap] * std::max(0, peers - 1);
  }

  [[nodiscard]] Seconds local_latency(int hops, int peers) const {
    const int gpu_copies = conditions_.device_buffers ? hops : 0;
    return latency(ids_.shared_memory, hops, peers) + values_[ids_.device_copy_latency] * gpu_copies;
  }

  /// The CPU reduces. GPU buffers are copied to it and back.
  [[nodiscard]] Seconds reduction_time() const {
    const Bytes reduced = size_ * stage_.reduced_share;
    const Seconds adding = reduced / (values_[ids_.reduce_rate] * cached_);
    if (!conditions_.device_buffers || reduced == Bytes{}) return adding;
    const Bandwidth pcie = pcie_line_rate(conditions_.pcie_gen, full_pcie_width) * values_[catalog().pcie.efficiency];
    return adding + (values_[ids_.device_copy_latency] + reduced / pcie) * 2;
  }

  [[nodiscard]] Bandwidth payload_rate(const ClassLoad& load) const {
    if (load.link_class == LinkClass::memory) {
      // An eager message is copied twice, into a shared buffer and out of it.
      return load.line_rate * values_[ids_.memory_efficiency] * cached_ / (2 - handshakes(ids_.shared_memory));
    }
    if (joins_gpus(load.link_class))
      return load.line_rate * values_[catalog().gpu[conditions_.generation].link.efficiency];
    if (load.link_class < LinkClass::network) return load.line_rate * values_[catalog().pcie.efficiency];
    const Bandwidth wire = load.line_rate * values_[ids_.efficiency[conditions_.network]];
    return message_ / (message_ / wire + values_[network_.message_gap] * values_[ids_.nic_gap_share]);
  }

  [[nodiscard]] Seconds process_time() const {
    if (conditions_.device_buffers) return {};
    const Bytes sent = ring_ && !rooted_ ? message_ * (local_hops_ + network_hops_) : size_ * stage_.kernel_share;
    const Seconds local = sent / (values_[ids_.shared_memory.process_rate] * cached_);
    const Seconds remote = sent / values_[network_.process_rate];
    if (stage_.peers <= 1) return std::max(local_hops_ > 0 ? local : Seconds{}, network_hops_ > 0 ? remote : Seconds{});
    const double remote_share = static_cast<double>(stage_.network_peers) / stage_.peers;
    return remote * remote_share + local * (1 - remote_share);
  }

  const MpiParameters& ids_ = catalog().mpi;
  const Stage& stage_;
  const Conditions& conditions_;
  const Parameters& values_;
  const MpiTransportParameters& network_;
  Bytes size_;
  Bytes message_;
  bool ring_;
  bool rooted_;
  int network_hops_;
  int local_hops_;
  double cached_;
};

}  // namespace

Timing time_mpi_stage(const CompiledSchedule& schedule, const Stage& stage, Bytes size, const Conditions& conditions,
                      const Parameters& parameters) {
  return MpiStage{schedule, stage, size, conditions, parameters}.timing();
}

StageCosts cost_mpi_stage(const CompiledSchedule& schedule, const Stage& stage, Bytes size,
                          const Conditions& conditions, const Parameters& parameters) {
  return MpiStage{schedule, stage, size, conditions, parameters}.costs();
}

Timing evaluate_mpi_local(Bytes size, const Parameters& parameters) {
  const MpiParameters& ids = catalog().mpi;
  Timing timing{.launch = parameters[ids.call_overhead],
                .transfer = size / (parameters[ids.shared_memory.process_rate] * cache_gain(size, parameters))};
  if (timing.transfer > timing.launch) timing.limit = timing.bottleneck = Bottleneck::memory;
  return timing;
}

}  // namespace ringside
