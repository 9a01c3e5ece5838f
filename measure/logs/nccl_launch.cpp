#include "measure/logs/nccl_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "measure/benchmark.hpp"
#include "measure/logs/nccl_inference.hpp"

namespace ringside {
namespace {

/// A time can be recovered as size / algbw. That is done only if algbw's rounding is within this share, and the printed
/// time's is beyond the next. Both are judgements: about two digits, and about three.
constexpr double coarsest_rounding = 0.02;
constexpr double finest_rounding = 0.002;

/// People give all hosts one name to hide the real ones. A GPU that is then listed again belongs to another host.
bool tell_namesakes_apart(std::vector<ListedDevice>& devices) {
  // Where each process sees only its own GPU, all are device 0, and a bus without its domain can be the same too.
  const auto is_vague = [](const ListedDevice& device) { return device.index == 0 && !contains(device.bus, ":"); };
  if (std::ranges::all_of(devices, is_vague)) return false;
  std::map<std::tuple<std::string, int, std::string>, std::set<int>> ranks_on;
  bool has_namesakes = false;
  for (ListedDevice& device : devices) {
    std::set<int>& ranks = ranks_on[{device.host, device.index, device.bus}];
    ranks.insert(device.rank);
    if (ranks.size() > 1) device.host += fmt::format(" {}", ranks.size());
    has_namesakes = has_namesakes || ranks.size() > 1;
  }
  return has_namesakes;
}

/// The nodes behind a shortened list, if only one number of ranks a node fits the devices and hosts that are left.
std::optional<int> nodes_implied(const std::vector<ListedDevice>& devices, int ranks) {
  std::vector<int> fitting;
  for (int per_node = 1; per_node <= std::min(ranks, most_ranks_in_process) && !devices.empty(); ++per_node) {
    const auto fits = [&](const ListedDevice& device) { return device.rank % per_node == device.index; };
    const auto splits_a_node = [&](const ListedDevice& device, const ListedDevice& next) {
      return device.rank / per_node == next.rank / per_node && device.host != next.host;
    };
    if (ranks % per_node == 0 && std::ranges::all_of(devices, fits) &&
        std::ranges::adjacent_find(devices, splits_a_node) == devices.end())
      fitting.push_back(ranks / per_node);
  }
  return fitting.size() == 1 ? std::optional{fitting.front()} : std::nullopt;
}

void place_devices(std::vector<ListedDevice> devices, Observation& run) {
  if (devices.empty()) return;
  const bool has_namesakes = !worker_names.find(run.tool) && tell_namesakes_apart(devices);
  std::vector<std::string> hosts;
  std::vector<int> groups;
  int highest = 0;
  for (const ListedDevice& device : devices) {
    hosts.push_back(device.host);
    groups.push_back(device.group);
    highest = std::max(highest, device.rank);
    if (device.gpu != devices.front().gpu) run.note("its GPUs are of several models");
  }
  run.place(hosts, groups);
  std::erase(run.hosts, "");
  if (has_namesakes) {
    run.hosts.clear();
    run.note("its hosts share a name, so they are counted by the GPUs that are listed again");
  }
  run.gpu = devices.front().gpu;
  if (run.groups == 1 && highest >= run.ranks) run.ranks = highest + 1;
  if (highest >= std::ssize(devices)) run.group_stride.reset();
}

/// People shorten or drop the list of devices when they paste a log.
void settle_ranks(const NcclLaunch& launch, Observation& run) {
  if (run.groups > 1) {
    if (collectives_fitting(launch.rows, launch.columns, run.ranks).empty()) run.group_stride.reset();
    return;
  }
  if (run.ranks) run.ranks = std::max(*run.ranks, launch.ranks_per_process);
  if (!run.ranks) run.ranks = launch.debug.ranks();
  if (!run.ranks || collectives_fitting(launch.rows, launch.columns, run.ranks).empty()) {
    const auto implied = ranks_implied(launch.rows, launch.columns);
    if (implied > run.ranks) run.ranks = implied;
  }
  if (!run.ranks && launch.command.processes && *launch.command.processes <= most_ranks / launch.ranks_per_process) {
    run.ranks = *launch.command.processes * launch.ranks_per_process;
  }
  if (!run.ranks || run.ranks == std::ssize(launch.devices)) return;
  const int ranks = *run.ranks;
  run.note(launch.devices.empty() ? "it lists no devices, so the number of ranks is inferred"
                                  : "its list of devices is shortened, so the number of ranks is inferred");
  run.nodes = ranks == launch.ranks_per_process ? 1 : launch.command.nodes;
  if (!run.nodes) run.nodes = nodes_implied(launch.devices, ranks);
  run.evenly_spread = true;
}

std::optional<Collective> collective_of_program(std::string_view program) {
  return benchmark_names.find(program.substr(0, program.find("_perf")));
}

void infer_collective(const NcclLaunch& launch, Observation& run) {
  if (!run.test.empty()) {
    run.collective = collective_of_program(run.test);
    return;
  }
  std::vector<Collective> fitting = collectives_fitting(launch.rows, launch.columns, run.ranks);
  // A patched test may print its figures in a way of its own.
  if (fitting.empty()) fitting = collectives_fitting({}, launch.columns, run.ranks);
  const auto commanded = collective_of_program(launch.command.program);
  if (commanded && std::ranges::count(fitting, *commanded) > 0) {
    run.collective = commanded;
  } else if (fitting.size() == 1) {
    run.collective = fitting.front();
    run.note("the collective is inferred from the columns and the bandwidths");
  } else {
    run.possible_collectives = std::move(fitting);
  }
}

std::optional<Seconds> time_of(const NcclRow& row, const NcclRowHalf& half, const NcclColumns& columns,
                               Observation& run) {
  const Seconds printed = microseconds(half.time.value * (columns.in_milliseconds ? 1000 : 1));
  const bool algbw_is_fine = half.algbw.value > 0 && half.algbw.relative_rounding() <= coarsest_rounding;
  if (!algbw_is_fine) return columns.host_time ? std::nullopt : std::optional{printed};
  const double moved = run.collective == Collective::hypercube && run.ranks ? 1 - 1.0 / *run.ranks : 1;
  const Seconds implied = row.size * moved / gigabytes_per_second(half.algbw.value);
  if (columns.host_time) return implied;
  const double slack = half.time.relative_rounding() + half.algbw.relative_rounding();
  const bool coarse = half.time.rounding > 1 &&
                      half.time.relative_rounding() > std::max(finest_rounding, half.algbw.relative_rounding());
  if (coarse && std::abs(implied / printed - 1) <= slack) {
    run.note("times that were printed with few digits are taken from algbw");
    return implied;
  }
  // size / algbw may be up to twice the time, since old releases included the bus factor in algbw.
  if (implied / printed < 1 - 2 * slack - finest_rounding || implied / printed > 2 * (1 + slack)) {
    run.note("its times and its algbw disagree, as if it was edited; the times are used");
  }
  return printed;
}

void add_points(const NcclLaunch& launch, Observation& run) {
  if (launch.columns.host_time) {
    run.note(
        "it shows the time to enqueue (-C 1), so times are taken from algbw, and sizes too small for that are left "
        "out");
  }
  for (const NcclRow& row : launch.rows) {
    if (std::ranges::any_of(row.halves, [](const NcclRowHalf& half) { return half.wrong.value_or(false); })) {
      run.mark(Status::wrong_results, fmt::format("it returned wrong data, first at {}", format_size(row.size)));
    }
    const auto time = time_of(row, row.halves.front(), launch.columns, run);
    if (!time || !is_plausible(*time)) {
      if (time) run.note("rows with a time of 0 or an impossible one are left out");
      continue;
    }
    Point& point = run.points.emplace_back(
        Point{.size = row.size, .time = *time, .datatype = row.datatype, .algorithm = launch.forced_algorithm});
    if (run.collective != Collective::sendrecv) point.reduction = row.reduction;
    if (row.halves.size() > 1) point.in_place_time = time_of(row, row.halves[1], launch.columns, run);
    if (point.in_place_time && !is_plausible(*point.in_place_time)) point.in_place_time.reset();
  }
}

}  // namespace

Observation to_observation(NcclLaunch launch) {
  Observation run = std::move(launch.run);
  if (std::erase_if(launch.rows, [](const NcclRow& row) { return row.halves.empty(); }) > 0) {
    run.mark(Status::truncated, "a row lacks its time, as when a log is cut or its lines are wrapped");
  }
  place_devices(launch.devices, run);
  if (contains(run.gpu, "AMD") || contains(run.gpu, "Instinct")) run.tool = "rccl-tests";
  if (run.backend == Backend::mpi) {
    run.gpus_per_thread.reset();
    run.device_buffers = run.stack.contains("gpu");
    if (!run.device_buffers) run.gpu.clear();
  }
  if (run.status != Status::no_mpi) settle_ranks(launch, run);
  if (run.status == Status::no_mpi) {
    run.ranks = launch.ranks_per_process;
    run.nodes = 1;
  }
  infer_collective(launch, run);
  add_points(launch, run);
  run.env.merge(launch.command.env);
  run.test_options.merge(launch.command.test_options);
  launch.debug.describe(run);
  if (run.ranks == 1 && run.status == Status::ok && run.backend == Backend::nccl)
    run.note("it ran on one GPU, so it measures no link");
  return run;
}

}  // namespace ringside
