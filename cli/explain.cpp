#include <fmt/format.h>

#include "cli/prediction_table.hpp"

namespace ringside {
namespace {

std::string rate_text(Bandwidth rate) { return fmt::format("{:.1f} GB/s", in_gigabytes_per_second(rate)); }

std::string chain_text(const CompiledSchedule& schedule) {
  Chain chain;
  for (const Stage& stage : schedule.stages) chain += stage.chain;
  std::vector<std::string> hops;
  for (const Transport transport : transport_names.values()) {
    if (chain.hops[transport] > 0)
      hops.push_back(counted(chain.hops[transport], fmt::format("{} hop", transport_names[transport])));
  }
  return fmt::format("kernel start and a chain of {}, as far as the transfer does not hide them",
                     fmt::join(hops, " and "));
}

std::string transfer_text(const Timing& timing) {
  switch (timing.limit) {
    case Bottleneck::link: return "the limiting link sets the pace";
    case Bottleneck::channels:
      return fmt::format("the GPU's {} cannot fill the links", counted(timing.channels, "channel"));
    case Bottleneck::messages: return "the CPU posts slices to the NIC more slowly than the links carry them";
    case Bottleneck::memory: return "a copy in the GPU's memory";
    default: return "nothing moves";
  }
}

std::string link_text(const Topology& topology, const BusiestLink& busiest, Bytes size) {
  const Link& link = topology.link(busiest.link);
  const std::string fault = link.health < 1 ? fmt::format(", slowed to {:g}% by a fault", 100 * link.health) : "";
  return fmt::format("Limiting link: {} ({} to {}) carries {}, {:.2f} x the size, at up to {} of its {} line rate{}.",
                     topology.link_name(busiest.link), topology.device_name(link.from), topology.device_name(link.to),
                     format_size(busiest.carried), busiest.carried / size, rate_text(busiest.usable),
                     rate_text(link.line_rate), fault);
}

/// Sets busbw against the wires that carry a rank's or a node's traffic.
std::vector<std::string> busbw_text(const JobModel& model, Collective collective, const Prediction& prediction,
                                    const BusiestLink& busiest) {
  const Scenario& scenario = model.scenario();
  const int ranks = scenario.job.ranks();
  const Bandwidth busbw =
      algorithm_bandwidth(collective, prediction.size, prediction.time(), ranks) * bus_factor(collective, ranks);
  const double credited = busbw / (prediction.size / prediction.time());
  const Link& link = scenario.topology.link(busiest.link);
  std::vector<std::string> lines{
      fmt::format("busbw is {}: by nccl-tests' convention {:.2f} x size / time, whichever algorithm runs.",
                  rate_text(busbw), credited),
      fmt::format("It is not the rate of a wire and can exceed one: the limiting link averages only {} over the call.",
                  rate_text(busiest.carried / prediction.time()))};
  if (busbw <= link.rate()) return lines;
  const bool saves_traffic = prediction.algorithm != Algorithm::ring && prediction.algorithm != Algorithm::direct;
  lines.push_back(
      fmt::format("Here busbw exceeds that link's line rate, because the link carries {:.2f} x the size and busbw "
                  "credits {:.2f} x:",
                  busiest.carried / prediction.size, credited));
  lines.emplace_back(
      saves_traffic ? "parallel links share the traffic, and this algorithm may send less over them than a ring would."
                    : "the rest goes over parallel links, or stays inside the node.");
  if (saves_traffic && collective == Collective::all_reduce)
    lines.emplace_back("To see the wires' own rate, set NCCL_ALGO=Ring.");
  return lines;
}

}  // namespace

Table explanation(const JobModel& model, Collective collective, Predictor& predictor, const Prediction& prediction) {
  const Timing& timing = prediction.timing;
  const std::string name{collective_names[collective]};
  Table table{.key = "explanation",
              .title = fmt::format("{} of {}: where the time goes", name, format_size(prediction.size)),
              .columns = {{"collective"},
                          {"size_bytes"},
                          {"part", "part"},
                          {"time_us", "time", "us"},
                          {"percent", "share", "%", 1},
                          {"cause", "cause"}}};
  const auto add = [&](std::string part, Seconds time, std::string cause) {
    table.rows.push_back({name, whole_bytes(prediction.size), std::move(part), in_microseconds(time),
                          100 * (time / prediction.time()), std::move(cause)});
  };
  add("launch", timing.launch,
      fmt::format("a thread launches for {}", counted(model.scenario().job.gpus_per_thread, "GPU")));
  add("latency", timing.latency,
      prediction.algorithm ? chain_text(predictor.compiled(*prediction.algorithm)) : "no hops");
  add("transfer", timing.transfer, transfer_text(timing));
  add("reduction", timing.reduction,
      reduces(collective) ? "what the arithmetic adds; most of it overlaps the transfer" : "nothing is reduced");
  if (!prediction.algorithm || !timing.busiest) return table;

  table.notes.push_back(fmt::format("{}/{} runs on {}.", algorithm_names[*prediction.algorithm],
                                    protocol_names[timing.protocol], counted(timing.channels, "channel")));
  table.notes.push_back(link_text(model.scenario().topology, *timing.busiest, prediction.size));
  for (std::string& line : busbw_text(model, collective, prediction, *timing.busiest))
    table.notes.push_back(std::move(line));
  return table;
}

}  // namespace ringside
