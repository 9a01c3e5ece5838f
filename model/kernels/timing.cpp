#include "model/kernels/timing.hpp"

#include <algorithm>
#include <cmath>

#include "model/analytic/stage_timing.hpp"

namespace ringside {
namespace {

const LibraryKernelParameters& kernel_ids(const CompiledSchedule& schedule, const Conditions& conditions) {
  return catalog().libraries.kernel[kernel_of(conditions.library, conditions.experts.mode, schedule.algorithm,
                                              schedule.collective)];
}

class KernelModel {
 public:
  KernelModel(const CompiledSchedule& schedule, const Stage& stage, const Conditions& conditions,
              const Parameters& values)
      : schedule_{schedule},
        stage_{stage},
        conditions_{conditions},
        values_{values},
        ids_{kernel_ids(schedule, conditions)},
        gpu_{ids_.gpu[conditions.generation]},
        remote_{stage.chain.hops[Transport::network] > 0 ? ids_.network : std::nullopt},
        proxied_{uses_verbs(conditions.network) ? 1 : values[catalog().libraries.proxy_slowdown]} {}

  [[nodiscard]] StageCosts costs(Bytes size) const {
    Timing timing{.latency = latency() + stage_.chain.delay, .limit = Bottleneck::memory};
    Seconds links;
    for (const ClassLoad& load : stage_.loads) {
      const Bytes carried = size * load.share;
      const Bandwidth usable = load.line_rate * load.health * load.available * efficiency(load.link_class);
      timing.wire = std::max(timing.wire, carried / (load.line_rate * load.health));
      if (carried / usable <= links) continue;
      links = carried / usable;
      timing.busiest = {load.link, carried, usable};
    }
    const Seconds own = kernel_time(size);
    if (links > own) timing.limit = Bottleneck::link;
    timing.transfer = soft_max(links, own, values_[catalog().libraries.limit_sharpness]);

    StageCosts costs{.timing = timing, .startup = latency(), .pace = own, .pieces = HUGE_VAL};
    for (std::size_t index = 0; index < costs.efficiency.items.size(); ++index)
      costs.efficiency.items[index] = efficiency(static_cast<LinkClass>(index));
    return costs;
  }

 private:
  [[nodiscard]] Bytes token() const { return conditions_.experts.token_size(schedule_.collective); }

  [[nodiscard]] Seconds latency() const {
    Seconds time = values_[gpu_.latency] * std::pow(schedule_.ranks / 2.0, values_[ids_.latency_growth]);
    if (ids_.tokens) time += token() / values_[ids_.tokens->first_rate];
    if (conditions_.is_superchip) time = time * values_[catalog().libraries.superchip_share];
    return remote_ ? time + values_[remote_->latency] * proxied_ : time;
  }

  [[nodiscard]] double efficiency(LinkClass link) const {
    if (joins_gpus(link)) return values_[gpu_.efficiency];
    if (link >= LinkClass::network && remote_) return values_[remote_->efficiency] / proxied_;
    return values_[catalog().link(link, conditions_.generation, conditions_.pcie_gen, conditions_.network).efficiency];
  }

  /// What the fullest GPU needs, however fast the links are.
  [[nodiscard]] Seconds kernel_time(Bytes size) const {
    Bandwidth rate = values_[gpu_.rate];
    if (ids_.tokens) {
      rate = rate * (token() / (token() + values_[ids_.tokens->overhead]));
      if (conditions_.experts.mode == ExpertMode::normal) rate = rate * conditions_.experts.sms;
    }
    return size * stage_.kernel_share / (remote_ ? rate * values_[remote_->rate_share] : rate);
  }

  const CompiledSchedule& schedule_;
  const Stage& stage_;
  const Conditions& conditions_;
  const Parameters& values_;
  const LibraryKernelParameters& ids_;
  const LibraryKernelParameters::OnGpu& gpu_;
  std::optional<LibraryKernelParameters::OnNetwork> remote_;  ///< empty unless the call crosses it
  double proxied_;
};

}  // namespace

StageCosts cost_kernel(const CompiledSchedule& schedule, const Stage& stage, Bytes size, const Conditions& conditions,
                       const Parameters& parameters) {
  return KernelModel{schedule, stage, conditions, parameters}.costs(size);
}

bool is_kernel_measured(const CompiledSchedule& schedule, const Conditions& conditions) {
  const Stage& stage = schedule.stages.front();
  const bool remote = stage.chain.hops[Transport::network] > 0;
  return kernel_ids(schedule, conditions).gpu[conditions.generation].is_measured &&
         std::ranges::count(stage.loads, LinkClass::nvswitch, &ClassLoad::link_class) > 0 &&
         (!remote || (uses_verbs(conditions.network) && conditions.generation == Generation::hopper));
}

}  // namespace ringside
