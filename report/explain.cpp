#include <fmt/format.h>

#include <algorithm>

#include "report/prediction_table.hpp"

namespace ringside {
namespace {

std::string rate_text(Bandwidth rate) {
  return fmt::format("{:.{}f} GB/s", in_gigabytes_per_second(rate), rate < gigabytes_per_second(1) ? 3 : 1);
}

std::string chain_text(const CompiledSchedule& schedule, bool mpi) {
  Chain chain;
  for (const Stage& stage : schedule.stages) chain += stage.chain;
  std::vector<std::string> hops;
  for (const Transport transport : transport_names.values()) {
    if (chain.hops[transport] > 0)
      hops.push_back(counted(chain.hops[transport], fmt::format("{} hop", transport_names[transport])));
  }
  if (mpi) return fmt::format("a chain of {}", fmt::join(hops, " and "));
  return fmt::format("kernel start and a chain of {}, as far as the transfer does not hide them",
                     fmt::join(hops, " and "));
}

std::string transfer_text(const Timing& timing, bool mpi) {
  switch (timing.limit) {
    case Bottleneck::link: return "the limiting link sets the pace";
    case Bottleneck::channels:
      return fmt::format("the GPU sets the pace, with {}", counted(timing.channels, "channel"));
    case Bottleneck::messages: return "the CPU's posting of slices to the NIC sets the pace";
    case Bottleneck::memory: return mpi ? "one process's copying sets the pace" : "the GPU's own copying sets the pace";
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

/// What a GPU or a node can send in all, and what this schedule makes it send for each byte of the size.
struct Wires {
  std::string_view name;
  Bandwidth line_rate;
  double share = 0;
  bool on_network = false;
};

std::vector<Wires> wires_of(const JobModel& model, const CompiledSchedule& schedule) {
  const Cluster& cluster = model.scenario().cluster();
  const auto busiest_share = [&](LinkClass wanted) {
    double total = 0;
    for (const Stage& stage : schedule.stages) {
      double most = 0;
      for (const ClassLoad& load : stage.loads) most = std::max(most, load.link_class == wanted ? load.share : 0);
      total += most;
    }
    return total;
  };
  std::vector<Wires> wires;
  if (const double share = busiest_share(LinkClass::nvswitch); share > 0) {
    wires.push_back({"A GPU's NVLinks", cluster.host.link_rate * cluster.host.links, share});
  }
  if (const double share = busiest_share(LinkClass::network); share > 0 && cluster.network) {
    const int nics = model.nics_per_island();
    wires.push_back({model.conditions().domain_spans_hosts ? "An NVLink domain's NICs" : "A node's NICs",
                     cluster.network->nic_rate * nics, share * nics, true});
  }
  return wires;
}

std::string_view reason_for_less_traffic(Algorithm algorithm, bool on_network) {
  if (algorithm == Algorithm::tree || (algorithm == Algorithm::nvls_tree && on_network)) {
    return "a tree over few nodes sends less across the network than a ring";
  }
  if (algorithm == Algorithm::ring || !has_nccl_kernel(algorithm)) return "part of the traffic takes other links";
  return "the switch reduces and multicasts, so data crosses each link once instead of twice";
}

std::vector<std::string> busbw_text(const JobModel& model, const CompiledSchedule& schedule,
                                    const Prediction& prediction) {
  const Bandwidth busbw = bus_bandwidth(schedule.collective, prediction.size, prediction.time(), schedule.ranks);
  std::vector<std::string> lines{
      fmt::format("busbw is {}: by nccl-tests' convention {:.2f} x size / time, whichever algorithm runs.",
                  rate_text(busbw), busbw / (prediction.size / prediction.time())),
      "It is not a link's rate, and can exceed one where links work in parallel or an algorithm sends less data."};
  for (const auto& [name, line_rate, share, on_network] : wires_of(model, schedule)) {
    lines.push_back(fmt::format("{} have {} and carry up to {:.2f} x the size.", name, rate_text(line_rate), share));
    if (busbw <= line_rate) continue;
    lines.push_back(
        fmt::format("  busbw exceeds them, because {}.", reason_for_less_traffic(schedule.algorithm, on_network)));
  }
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
  const bool mpi = model.conditions().backend == Backend::mpi;
  const bool of_library = prediction.algorithm && is_library_kernel(*prediction.algorithm);
  const std::string gpu_launch =
      of_library ? "a CUDA graph launches it"
                 : fmt::format("a thread launches for {}", counted(model.scenario().job.gpus_per_thread, "GPU"));
  add("launch", timing.launch, mpi ? "entering and leaving the call" : gpu_launch);
  add("latency", timing.latency,
      prediction.algorithm ? chain_text(predictor.compiled(*prediction.algorithm), mpi) : "no hops");
  add("transfer", timing.transfer, transfer_text(timing, mpi));
  const char* arithmetic = mpi ? "the arithmetic" : "what the arithmetic adds; most of it overlaps the transfer";
  add("reduction", timing.reduction, reduces(collective) ? arithmetic : "nothing is reduced");
  if (prediction.correction != Seconds{})
    add("correction", prediction.correction, "the calibration's measured residual; not physical");
  if (!prediction.algorithm || !timing.busiest) return table;

  if (mpi || of_library) {
    if (timing.wire > Seconds{})
      table.notes.push_back(link_text(model.scenario().topology(), *timing.busiest, prediction.size));
    return table;
  }
  table.notes.push_back(fmt::format("{}/{} runs on {}.", algorithm_names[*prediction.algorithm],
                                    protocol_names[timing.protocol], counted(timing.channels, "channel")));
  table.notes.push_back(link_text(model.scenario().topology(), *timing.busiest, prediction.size));
  for (std::string& line : busbw_text(model, predictor.compiled(*prediction.algorithm), prediction))
    table.notes.push_back(std::move(line));
  return table;
}

}  // namespace ringside
