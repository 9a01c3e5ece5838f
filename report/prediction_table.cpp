#include "report/prediction_table.hpp"

#include <cmath>

namespace ringside {

std::string algorithm_of(const Prediction& prediction) {
  return std::string{prediction.algorithm ? algorithm_names[*prediction.algorithm] : "none"};
}

std::string protocol_of(const Prediction& prediction, const Job& job) {
  const bool has_one =
      prediction.algorithm && !is_library_kernel(*prediction.algorithm) && job.backend == Backend::nccl;
  return std::string{has_one ? protocol_names[prediction.timing.protocol] : "none"};
}

std::string bottleneck_of(const Prediction& prediction, const Topology& topology) {
  const Timing& timing = prediction.timing;
  if (timing.bottleneck == Bottleneck::link && timing.busiest) return topology.link_name(timing.busiest->link);
  return std::string{bottleneck_names[timing.bottleneck]};
}

std::vector<Column> prediction_columns() {
  return {{"collective"},
          {"nodes"},
          {"ranks"},
          {"size_bytes", "size", "B"},
          {"count", "count", "elements"},
          {"type", "type"},
          {"redop", "redop"},
          {"root", "root"},
          {"time_us", "time", "us"},
          {"algbw_GBps", "algbw", "GB/s"},
          {"busbw_GBps", "busbw", "GB/s"},
          {"time_us_low", "low", "us", 1},
          {"time_us_high", "high", "us", 1},
          {"algorithm", "algorithm"},
          {"protocol", "protocol"},
          {"channels"},
          {"bottleneck", "bottleneck"},
          {"limiting_link"},
          {"launch_us"},
          {"latency_us"},
          {"transfer_us"},
          {"reduction_us"},
          {"correction_us", "", "us"},
          {"extrapolation"}};
}

std::vector<Cell> prediction_row(const JobModel& model, Collective collective, const Prediction& prediction) {
  const Job& job = model.scenario().job;
  const Timing& timing = prediction.timing;

  const Cell link = timing.busiest ? Cell{model.scenario().topology().link_name(timing.busiest->link)} : Cell{};
  const std::optional<ExpertLayer> layer = moves_tokens(collective) ? job.experts : std::nullopt;
  const TokenFormat format = layer && collective == Collective::dispatch ? layer->format : TokenFormat::bf16;
  return {std::string{collective_names[collective]},
          job.nodes,
          job.ranks(),
          whole_bytes(prediction.size),
          layer ? std::int64_t{std::llround(prediction.size / layer->call_size(collective, 1))}
                : element_count(collective, prediction.size, element_size(job.datatype), job.ranks()),
          std::string{layer ? token_format_names[format] : datatype_names[job.datatype]},
          std::string{reduces(collective) ? reduction_names[job.reduction] : "none"},
          is_rooted(collective) ? 0 : -1,
          in_microseconds(prediction.time()),
          in_gigabytes_per_second(algorithm_bandwidth(collective, prediction.size, prediction.time(), job.ranks())),
          in_gigabytes_per_second(bus_bandwidth(collective, prediction.size, prediction.time(), job.ranks())),
          in_microseconds(prediction.low),
          in_microseconds(prediction.high),
          algorithm_of(prediction),
          protocol_of(prediction, job),
          timing.channels,
          bottleneck_of(prediction, model.scenario().topology()),
          link,
          in_microseconds(timing.launch),
          in_microseconds(timing.latency),
          in_microseconds(timing.transfer),
          in_microseconds(timing.reduction),
          in_microseconds(prediction.correction),
          prediction.novelty};
}

}  // namespace ringside
