#include "api/measure_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "api/fleet.hpp"
#include "api/job_options.hpp"
#include "config/scenario.hpp"
#include "core/environment.hpp"
#include "measure/launch/hosts.hpp"

namespace ringside {
namespace {

/// What is known of the placement before the gaps are filled.
struct Shape {
  std::optional<int> processes;
  std::optional<int> nodes;
  std::optional<int> per_node;
  std::vector<std::string> hosts;      ///< those of job.hosts
  std::vector<std::string> all_hosts;  ///< of the cluster, where the plan is about them all
  bool takes_all_nodes = false;        ///< the job states no size of its own
};

bool has_option(const Request& request, std::string_view option) {
  return std::ranges::count(request.arguments, option) > 0;
}

/// Unless the user gave that option.
void offer(Request& request, const std::string& option, const std::string& value) {
  if (!has_option(request, option)) request.arguments.insert(request.arguments.end(), {option, value});
}

void take_sizes(const Scenario& scenario, Request& request) {
  if (!scenario.asked.job.sizes || request.plan != Plan::sweep) return;
  const Sweep& sweep = scenario.job.sweep;
  std::vector<std::int64_t> sizes;
  std::ranges::transform(sweep.sizes, std::back_inserter(sizes), whole_bytes);
  const auto given = [&](std::string_view option) { return has_option(request, option); };
  if (!sweep.range && std::ranges::none_of(std::array{"-b", "-e", "-f", "-i"}, given)) {
    offer(request, "--sizes", fmt::format("{}", fmt::join(sizes, ",")));
    return;
  }
  offer(request, "-b", std::to_string(std::ranges::min(sizes)));
  const SweepRange range = sweep.range.value_or(SweepRange{});
  offer(request, "-e", std::to_string(range.max ? whole_bytes(*range.max) : std::ranges::max(sizes)));
  if (given("-f") || given("-i")) return;
  if (range.step) offer(request, "-i", std::to_string(whole_bytes(range.step->value)));
  if (range.factor) offer(request, "-f", std::to_string(*range.factor));
}

void take_selection(const Scenario& scenario, Request& request) {
  const AlgorithmSelection& selection = scenario.selection;
  if (selection.protocol && request.backend == Backend::nccl)
    request.env["NCCL_PROTO"] = protocol_names[*selection.protocol];
  if (selection.mode == AlgorithmSelection::Mode::nccl || (selection.named.empty() && request.backend == Backend::mpi))
    return;
  if (selection.named.size() != 1 || (request.backend == Backend::nccl && !has_nccl_kernel(selection.named.front()))) {
    throw InputError{scenario.place_of(scenario.asked.job.algorithm),
                     "the library cannot be made to run this; name one of its algorithms, or --set job.algorithm=auto"};
  }
  (request.backend == Backend::nccl ? request.env["NCCL_ALGO"] : request.algorithm) =
      algorithm_names[selection.named.front()];
}

Shape take_job(const Scenario& scenario, Request& request) {
  const Job& job = scenario.job;
  const JobDescription& asked = scenario.asked.job;
  constexpr std::string_view unusable =
      "is for predictions; remove it, and use --hosts and -x NCCL_TESTS_SPLIT=... to place a measurement";
  if (asked.group_size) asked.group_size->origin.refuse(unusable);
  if (asked.group_stride) asked.group_stride->origin.refuse(unusable);
  if (asked.hosts && scenario.cluster().names.given() == 0) asked.hosts->origin.refuse(unusable);
  if (asked.placement) asked.placement->origin.refuse(unusable);
  if (asked.library && job.library != KernelLibrary::nccl)
    asked.library->origin.refuse("is for predictions; only NCCL and MPI can be measured, so remove it");
  if (asked.experts) asked.experts->origin.refuse("is for predictions; measure alltoall in its place");
  if (!scenario.others.empty()) scenario.asked.other_jobs.front().origin.refuse(unusable);
  if (request.plan == Plan::sweep) {
    for (const Collective collective : job.collectives) request.tests.emplace_back(collective_names[collective]);
  }
  take_sizes(scenario, request);
  if (asked.datatype) offer(request, "-d", std::string{datatype_names[job.datatype]});
  if (asked.reduction) offer(request, "-o", std::string{reduction_names[job.reduction]});
  if (!job.back_to_back) offer(request, "-z", "2");
  for (const EnvVariable& variable : asked.env.variables) request.env[variable.name] = variable.value;
  take_selection(scenario, request);
  const int gpus = request.backend == Backend::nccl ? job.gpus_per_thread : 1;
  if (request.backend == Backend::nccl) offer(request, "-g", std::to_string(gpus));
  Shape shape{.nodes = job.nodes, .per_node = job.ranks_per_node / gpus, .takes_all_nodes = !asked.nodes};
  // They go to a launcher, so they are checked as those of --hosts are.
  const auto checked = [](const std::vector<std::string>& hosts, const Place& place) {
    return hosts.empty() ? hosts : parse_hosts(fmt::format(" {}", fmt::join(hosts, ",")), place).names;
  };
  if (request.plan == Plan::accept) shape.all_hosts = checked(named_hosts(scenario), {"cluster.hosts"});
  if (!asked.hosts) return shape;
  for (const int host : scenario.placement.hosts) shape.hosts.push_back(scenario.cluster().names.name(host));
  shape.hosts = checked(shape.hosts, asked.hosts->origin.place);
  return shape;
}

HostList requested_hosts(const api::MeasureRequest& given, Plan plan) {
  if (!given.hosts.empty()) return parse_hosts(given.hosts, {"--hosts"});
  // A script for later must not name the hosts of now.
  const std::string allocation =
      given.sbatch.empty() && given.mpijob.empty() ? environment_variable("SLURM_JOB_NODELIST") : "";
  const bool wanted = !given.np || given.nodes || plan >= Plan::calibration;
  return wanted && !allocation.empty() ? parse_hosts(allocation, {"SLURM_JOB_NODELIST"}) : HostList{};
}

Placement placement_of(const api::MeasureRequest& given, const Shape& job, const Request& request) {
  HostList list = requested_hosts(given, request.plan);
  if (given.hosts.empty() && !job.hosts.empty()) list = {job.hosts};
  if (list.names.empty()) list = {job.all_hosts};
  const int listed = static_cast<int>(list.names.size());
  Shape shape{given.np, given.nodes, given.per_node};
  if (!shape.nodes && shape.processes && shape.per_node) shape.nodes = std::max(1, *shape.processes / *shape.per_node);
  // A job may use some of the hosts, but the plans are about all of them.
  const bool fills_list = job.takes_all_nodes && listed < job.nodes;
  if (!shape.nodes && (listed == 0 || (request.plan == Plan::sweep && !shape.processes && !fills_list)))
    shape.nodes = job.nodes;
  if (!shape.nodes && listed > 0) shape.nodes = listed;
  if (!shape.per_node && !shape.processes) shape.per_node = list.slots ? list.slots : job.per_node;

  const int nodes = shape.nodes.value_or(1);
  const int fewest = request.backend == Backend::mpi && nodes == 1 ? 2 : 1;
  const int processes = shape.processes.value_or(nodes * shape.per_node.value_or(fewest));
  if (processes % nodes != 0 || processes / nodes != shape.per_node.value_or(processes / nodes)) {
    throw InputError{
        {fmt::format("--np {}", processes)},
        fmt::format("does not fill {} evenly; give a multiple, or --per-node alone", counted(nodes, "node"))};
  }
  if (listed > 0 && listed < nodes) {
    throw InputError{
        {"--hosts"},
        fmt::format("names {}, and the job has {}; name more, or lower --nodes", counted(listed, "host"), nodes)};
  }
  list.names.resize(std::min(listed, nodes));
  return {processes, shape.nodes, std::move(list.names)};
}

/// The ranks of a launch, where they are known before it.
std::optional<int> ranks_of(const Request& request) {
  const Test test = make_plan({.backend = request.backend, .arguments = request.arguments}).front().front();
  const Benchmark& benchmark = test.benchmark;
  if (!benchmark.gpus_per_thread) return std::nullopt;
  return request.placement.processes * benchmark.threads * *benchmark.gpus_per_thread;
}

std::vector<std::string> tests_of(std::string_view list, const Request& request, Warnings& warnings) {
  std::vector<std::string> tests;
  for (const std::string_view word : split(list, ", ")) {
    if (normalized_name(word) != "all") {
      tests.emplace_back(normalized_name(word) == overhead_test
                             ? overhead_test
                             : collective_names[parse_collective(word, {"--collective"})]);
      continue;
    }
    tests.insert(tests.end(), benchmark_names.words.begin(), benchmark_names.words.end());
    if (std::has_single_bit(static_cast<unsigned>(ranks_of(request).value_or(1)))) continue;
    std::erase(tests, collective_names[Collective::hypercube]);
    warnings.add({"--collective"}, "hypercube needs a power of two of ranks; it is left out");
  }
  return tests;
}

void add_variable(const std::string& assignment, Variables& env) {
  const std::size_t sign = assignment.find('=');
  const std::string name = assignment.substr(0, sign);
  if (sign == std::string::npos && !environment().contains(name))
    throw InputError{{"-x " + assignment}, "is not set; write NAME=VALUE"};
  env[name] = sign == std::string::npos ? environment_variable(name.c_str()) : assignment.substr(sign + 1);
}

/// By the worker's first name for each, which for the reduction is -o.
std::vector<std::string> worker_arguments(const api::MeasureRequest& given) {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : given.worker_options) {
    const auto names_it = [wanted = name](std::string_view names) {
      return std::ranges::count(split(names, ","), wanted) > 0;
    };
    const auto* const known = std::ranges::find_if(worker_option_names, names_it);
    if (known == worker_option_names.end())
      throw InputError{{name}, "is not an option of measure; see 'predict-cli measure --help'"};
    arguments.insert(arguments.end(), {*known == "--op" ? "-o" : std::string{split(*known, ",").front()}, value});
  }
  return arguments;
}

void check_options(const api::MeasureRequest& given) {
  constexpr int most_repeats = 1000;
  checked_count(given.np, "--np", most_ranks);
  checked_count(given.nodes, "--nodes", most_hosts);
  checked_count(given.per_node, "--per-node", most_processes_per_node);
  checked_count(given.repeat, "--repeat", most_repeats);
  checked_count(given.rounds, "--rounds", most_hosts);
  checked_count(given.parallel, "--parallel", most_hosts);
  if (given.mpijob.empty() && (!given.image.empty() || !given.pod_template.empty())) {
    throw InputError{{},
                     "--image and --pod-template are for Kubernetes; give --mpijob FOLDER. For a container under "
                     "Slurm, put its options after --"};
  }
  if (!given.mpijob.empty() && (!given.sbatch.empty() || !given.output.empty()))
    throw InputError{{"--mpijob"}, "writes its own script, which saves logs; leave out -o and --sbatch"};
}

}  // namespace

MeasuringJob job_of(const api::MeasureRequest& given, Warnings& warnings) {
  check_options(given);
  if (given.scenario.empty() && given.backend.empty())
    throw InputError{{}, "say what to measure: --backend mpi, --backend nccl, or a scenario"};
  if (given.scenario.empty() && !given.set.empty())
    throw InputError{overrides_of(given.set).front().place, "changes a scenario; name one, or use -x for a variable"};
  Request request{.plan = given.plan.empty() ? Plan::sweep : plan_names.parse(given.plan, {"--plan"}),
                  .arguments = worker_arguments(given),
                  .repeats = given.repeat.value_or(1)};
  request.pair_rounds = given.rounds.value_or(request.pair_rounds);
  request.max_parallel_launches = given.parallel.value_or(request.max_parallel_launches);
  if (!given.backend.empty()) request.backend = parse_backend(given.backend, {"--backend"});

  Shape job;
  std::unique_ptr<Expectations> expectations;
  if (!given.scenario.empty()) {
    std::vector<KeyOverride> backend;
    if (!given.backend.empty()) backend.push_back({"job.backend", given.backend, {"--backend"}});
    expectations = std::make_unique<Expectations>(read_scenario(load_settings(given, backend), warnings), std::nullopt);
    const Scenario& scenario = expectations->scenario();
    request.backend = scenario.job.backend;
    job = take_job(scenario, request);
  }
  request.placement = placement_of(given, job, request);
  request.leaves =
      leaves_of(request.placement.hosts, given.switches, expectations ? &expectations->scenario() : nullptr);
  const bool counts_processes = given.np || given.per_node || request.placement.per_node() > 1;
  if (request.backend == Backend::nccl && !counts_processes) offer(request, "-g", "all");
  if (!given.collective.empty()) request.tests = tests_of(given.collective, request, warnings);
  if (!given.algorithm.empty())
    (request.backend == Backend::nccl ? request.env["NCCL_ALGO"] : request.algorithm) = given.algorithm;
  for (const std::string& assignment : given.env) add_variable(assignment, request.env);
  for (const auto& [name, value] : request.env) {
    if (!is_variable_name(name))
      throw InputError{{}, fmt::format("'{}' is no variable's name; use letters, digits and '_'", name)};
  }
  return {std::move(request), std::move(expectations)};
}

}  // namespace ringside
