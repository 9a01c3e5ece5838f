#include "workers/common/launch_info.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/date.hpp"
#include "workers/common/host.hpp"
#include "workers/common/world.hpp"

namespace ringside {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_bindings_shown = 16;

std::string own_entry(const Library& library) {
  Variables stack = host_stack();
  stack.merge(world::stack());
  stack.merge(library.stack());
  stack.merge(library.memories().front()->stack());
  Json devices;
  Bytes largest = largest_size;
  for (const auto& memory : library.memories()) {
    const Hardware hardware = memory->hardware();
    devices.push_back({hardware.index, hardware.bus, hardware.name});
    largest = std::min(largest, memory->largest_buffer());
  }
  const Json entry{{"pid", getpid()}, {"stack", stack}, {"devices", devices}, {"largest", largest.value()}};
  return entry.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Collects each fact's values, with the hosts that have them.
class StackMerger {
 public:
  void add(const Variables& stack, const std::string& host) {
    for (const auto& [key, value] : stack) {
      if (!value.empty()) hosts_[key][value].insert(host);
    }
  }

  [[nodiscard]] Variables merged() const {
    Variables stack;
    for (const auto& [key, values] : hosts_) {
      std::vector<std::string> parts;
      for (const auto& [value, hosts] : values) {
        parts.push_back(values.size() == 1
                            ? value
                            : fmt::format("{} on {}", value, abridged(std::vector(hosts.begin(), hosts.end()))));
      }
      stack[key] = fmt::format("{}", fmt::join(parts, "; "));
    }
    return stack;
  }

 private:
  std::map<std::string, std::map<std::string, std::set<std::string>>> hosts_;
};

void refuse_shared_gpus(const LaunchInfo& launch) {
  std::set<std::tuple<int, std::string, std::string>> taken;
  for (const auto& [placement, process_id, hardware] : launch.ranks) {
    if (taken.emplace(placement.group, placement.host, hardware.bus).second) continue;
    throw InputError{{placement.host},
                     fmt::format("two ranks have the GPU {}, which NCCL forbids; start at most one rank for each GPU",
                                 hardware.bus)};
  }
}

}  // namespace

LaunchInfo gather_launch_info(const std::vector<ProcessPlacement>& placements, const Library& library) {
  const std::vector<std::string> entries = world::all_gather(own_entry(library));
  LaunchInfo launch{.largest_buffer = largest_size};
  StackMerger merger;
  std::map<std::string, std::vector<std::string>> bindings;
  for (std::size_t process = 0; process < entries.size(); ++process) {
    const Json entry = Json::parse(entries[process]);
    const ProcessPlacement& placement = placements[process];
    const int ranks = static_cast<int>(entry["devices"].size());
    if (process == 0) launch.ranks_per_process = ranks;
    if (ranks != launch.ranks_per_process) {
      throw InputError{{placement.host},
                       fmt::format("each of its processes has {}, but on {} each has {}; check its GPUs, or give -g",
                                   counted(ranks, "GPU"), placements.front().host, launch.ranks_per_process)};
    }
    auto stack = entry["stack"].get<Variables>();
    bindings[placement.host].push_back(stack.extract("binding").mapped());
    merger.add(stack, placement.host);
    for (const Json& device : entry["devices"]) {
      const RankInfo& info =
          launch.ranks.emplace_back(RankInfo{placement, entry["pid"], {device[0], device[1], device[2]}});
      if (!info.hardware.bus.empty()) merger.add({{"gpu", info.hardware.name}}, placement.host);
    }
    launch.largest_buffer = std::min(launch.largest_buffer, Bytes{entry["largest"].get<double>()});
  }
  for (const auto& [host, cpus] : bindings) {
    std::vector<std::string> sets;
    std::ranges::transform(cpus, std::back_inserter(sets), [](const std::string& list) { return "[" + list + "]"; });
    merger.add({{"binding", abridged(sets, most_bindings_shown)}}, host);
  }
  launch.stack = merger.merged();
  if (launch.stack.contains("nccl")) refuse_shared_gpus(launch);
  return launch;
}

Observation describe_run(const Benchmark& benchmark, const LaunchInfo& launch) {
  Observation run{.tool = std::string{worker_names[benchmark.backend]},
                  .test = benchmark.test(),
                  .date = date_now(),
                  .backend = benchmark.backend,
                  .collective = benchmark.collective,
                  .stack = launch.stack};
  const RankInfo& first = launch.ranks.front();
  std::vector<std::string> hosts;
  std::vector<int> groups;
  for (const RankInfo& info : launch.ranks) {
    hosts.push_back(info.placement.host);
    groups.push_back(info.placement.group);
  }
  run.place(hosts, groups);
  run.name = fmt::format("{} from {}:{} at {}", run.test, first.placement.host, first.process_id, run.date);
  if (benchmark.device_buffers) run.gpu = first.hardware.name;
  if (benchmark.backend == Backend::nccl) {
    run.gpus_per_thread = launch.ranks_per_process / benchmark.threads;
    run.nccl = run.stack["nccl"].substr(0, run.stack["nccl"].find(' '));
  } else {
    run.device_buffers = benchmark.device_buffers;
  }
  if (benchmark.blocking != Blocking::nothing) run.pacing = Pacing::one_by_one;
  if (benchmark.aggregated > 1 || benchmark.graph_launches > 0) run.pacing = Pacing::batched;
  if (benchmark.collective && benchmark.checks == 0) run.note("its results were not validated (-c 0)");
  return run;
}

}  // namespace ringside
