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

std::string own_entry(const Library& library, const Variables& settings) {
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
  const Json entry{
      {"pid", getpid()}, {"stack", stack}, {"devices", devices}, {"largest", largest.value()}, {"settings", settings}};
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

/// A run records the settings of process 0, so it must say where another process has others.
void note_other_settings(const Variables& first, const Variables& own, const std::string& host,
                         std::map<std::string, std::set<std::string>>& hosts_by_name) {
  std::vector<std::pair<std::string, std::string>> different;
  std::ranges::set_symmetric_difference(first, own, std::back_inserter(different));
  for (const auto& [name, value] : different) {
    if (name != "NCCL_HOSTID") hosts_by_name[name].insert(host);
  }
}

void check_shared_gpus(LaunchInfo& launch) {
  const auto opt_out = launch.settings.find("NCCL_MULTI_RANK_GPU_ENABLE");
  const bool may_share = opt_out != launch.settings.end() && opt_out->second == "1";
  std::map<std::tuple<int, std::string, std::string>, std::set<std::string>> host_ids_on;
  bool is_shared = false;
  for (const auto& [placement, process_id, hardware, host_id] : launch.ranks) {
    std::set<std::string>& ids = host_ids_on[{placement.group, placement.host, hardware.bus}];
    is_shared = is_shared || !ids.empty();
    if (ids.insert(host_id).second || may_share) continue;
    throw InputError{{placement.host},
                     fmt::format("two ranks have the GPU {}, which NCCL forbids; start at most one rank for each GPU",
                                 hardware.bus)};
  }
  if (is_shared)
    launch.notes.emplace_back("its ranks share a GPU, so it checks results, and its times say nothing of any link");
}

}  // namespace

LaunchInfo gather_launch_info(const std::vector<ProcessPlacement>& placements, const Library& library,
                              const Variables& settings) {
  const std::vector<std::string> entries = world::all_gather(own_entry(library, settings));
  std::map<std::string, std::set<std::string>> hosts_with_other_setting;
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
    auto own_settings = entry["settings"].get<Variables>();
    if (process == 0) launch.settings = own_settings;
    note_other_settings(launch.settings, own_settings, placement.host, hosts_with_other_setting);
    auto stack = entry["stack"].get<Variables>();
    bindings[placement.host].push_back(stack.extract("binding").mapped());
    merger.add(stack, placement.host);
    for (const Json& device : entry["devices"]) {
      const RankInfo& info = launch.ranks.emplace_back(
          RankInfo{placement, entry["pid"], {device[0], device[1], device[2]}, own_settings["NCCL_HOSTID"]});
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
  for (const auto& [name, hosts] : hosts_with_other_setting) {
    launch.notes.push_back(fmt::format("{} is not the same in all processes: on {} it differs from that of the first",
                                       name, abridged(std::vector(hosts.begin(), hosts.end()))));
  }
  if (launch.stack.contains("nccl")) check_shared_gpus(launch);
  return launch;
}

Observation describe_run(const Benchmark& benchmark, const LaunchInfo& launch) {
  Observation run{.tool = std::string{worker_names[benchmark.backend]},
                  .test = benchmark.test(),
                  .date = date_now(),
                  .backend = benchmark.backend,
                  .collective = benchmark.collective,
                  .test_options = benchmark.test_options(),
                  .env = launch.settings,
                  .notes = launch.notes,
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
