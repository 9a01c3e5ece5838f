#include "calibrate/run_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/interruption.hpp"
#include "measure/benchmark.hpp"
#include "measure/data.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

[[noreturn]] void refuse(std::string_view reason) { throw InputError{{}, reason}; }

bool is_relevant(std::string_view variable, Backend backend) {
  if (backend == Backend::mpi) return variable.starts_with("OMPI_MCA_coll_tuned");
  return variable.starts_with("NCCL_") && !variable.starts_with("NCCL_DEBUG") && !variable.starts_with("NCCL_TESTS") &&
         variable != "NCCL_VERSION";
}

Origin measured_key(const std::string& key) { return {{"a measured job"}, "job." + key}; }

bool has_shaped_fabric(const Cluster& cluster) {
  return cluster.network && !cluster.network->fabric->description().empty();
}

JobDescription description_of(const RunJob& job) {
  JobDescription asked{.origin = {measured_key("").place, "job"},
                       .collectives = {{job.collective, measured_key("collectives")}},
                       .datatype = job.datatype,
                       .reduction = job.reduction,
                       .back_to_back = job.back_to_back,
                       .nodes = Given{job.nodes, measured_key("nodes")},
                       .ranks_per_node = Given{job.ranks_per_node, measured_key("ranks_per_node")},
                       .backend = Given{job.backend, measured_key("backend")}};
  if (job.backend == Backend::nccl) asked.gpus_per_thread = Given{job.gpus_per_thread, measured_key("gpus_per_thread")};
  if (job.group_size) {
    asked.group_size = Given{*job.group_size, measured_key("group_size")};
    asked.group_stride = Given{job.group_stride, measured_key("group_stride")};
  }
  if (job.nccl) asked.nccl = Given{*job.nccl, measured_key("nccl")};
  if (job.mpi) asked.mpi = Given{*job.mpi, measured_key("mpi")};
  if (job.device_buffers) asked.buffers = Given{BufferPlace::device, measured_key("buffers")};
  if (!job.algorithms.empty()) {
    asked.algorithm =
        Given{AlgorithmSelection{AlgorithmSelection::Mode::named, job.algorithms}, measured_key("algorithm")};
  }
  for (const auto& [name, value] : job.env) asked.env.set(name, value, asked.origin.place);
  return asked;
}

}  // namespace

bool records_settings(const Observation& run) {
  // Ringside's workers and `measure` record all that are set.
  return worker_names.find(run.tool) || !run.launch.command.empty() ||
         std::ranges::any_of(run.env, [&](const auto& variable) { return is_relevant(variable.first, run.backend); });
}

int RunJobs::nodes_of(const Observation& run, int ranks, Warnings& warnings) const {
  if (run.nodes) return *run.nodes;
  const int per_node = scenario_.job.ranks_per_node;
  int nodes = (ranks + per_node - 1) / per_node;
  if (run.backend == Backend::mpi && !scenario_.asked.job.ranks_per_node) nodes = std::min(ranks, scenario_.job.nodes);
  // A test between two ranks is nearly always meant for the network.
  if (ranks == 2 && run.collective == Collective::sendrecv && scenario_.cluster().network) nodes = 2;
  warnings.add({run.source.source},
               fmt::format("does not say how many nodes ran its {}; it is taken to be {}. Give --nodes if not",
                           counted(ranks, "rank"), nodes));
  return nodes;
}

void RunJobs::check_hardware(const Observation& run, int nodes, int ranks, Warnings& warnings) const {
  const Cluster& cluster = scenario_.cluster();
  if (nodes > cluster.hosts_per_domain() && !cluster.network) {
    refuse(
        fmt::format("it ran on {} nodes, and the scenario has no [cluster.network] with a nic_rate; add one", nodes));
  }
  if (run.backend == Backend::mpi) {
    if (run.device_buffers && ranks / nodes > cluster.host.gpus_per_node) {
      warnings.add({run.source.source},
                   "timed MPI on GPU buffers, and the scenario lacks a GPU for each rank; it is modelled on host "
                   "buffers, so the mpi parameters will include the copies to and from the GPUs");
    }
    return;
  }
  if (!cluster.has_gpus()) refuse("it is a run of NCCL, and the scenario has no GPUs");
  if (ranks / nodes > cluster.host.gpus_per_node) {
    refuse(fmt::format("it has {} ranks on a node, and the scenario has gpus_per_node = {}", ranks / nodes,
                       cluster.host.gpus_per_node));
  }
  const ClusterDescription& described = scenario_.asked.cluster->description();
  const GpuPreset* logged = run.gpu.empty() ? nullptr : described.presets->find(run.gpu);
  if (logged != nullptr && logged->generation != cluster.host.generation) {
    refuse(fmt::format("it ran on {}, and the scenario has {}", run.gpu, cluster.host.name));
  }
  if (logged != nullptr && logged->name != cluster.host.name) {
    warnings.add(described.gpu_place, fmt::format("gpu is {}, but some runs were on {}; they are used all the same",
                                                  cluster.host.name, run.gpu));
  }
}

void RunJobs::add_mpi_software(const Observation& run, RunJob& job) const {
  const JobDescription& intended = scenario_.asked.job;
  const auto runs_it = [&](Algorithm named) { return implements(named, job.collective, Backend::mpi); };
  job.device_buffers = (run.device_buffers || (!run.backend_is_known && scenario_.job.device_buffers)) &&
                       job.ranks_per_node <= scenario_.cluster().host.gpus_per_node;
  job.mpi = intended.mpi ? intended.mpi->value : assumed_.mpi;
  if (const auto version = run.stack.find("mpi"); version != run.stack.end()) job.mpi = mpi_library_of(version->second);
  if (const auto logged = run.points.empty() ? std::nullopt : algorithm_names.find(run.points.front().algorithm)) {
    // One job is the same however its algorithm was forced.
    job.env.clear();
    job.algorithms = {*logged};
  } else if (!records_settings(run) && std::ranges::any_of(scenario_.selection.named, runs_it)) {
    job.algorithms = scenario_.selection.named;
  }
}

void RunJobs::add_software(const Observation& run, RunJob& job, Warnings& warnings) const {
  const JobDescription& intended = scenario_.asked.job;
  const bool unrecorded = !records_settings(run);
  for (const auto& [name, value] : run.env) {
    if (is_relevant(name, run.backend)) job.env[name] = value;
  }
  for (const EnvVariable& variable : intended.env.variables) {
    if (unrecorded && is_relevant(variable.name, run.backend)) job.env[variable.name] = variable.value;
  }
  if (run.backend == Backend::mpi) {
    add_mpi_software(run, job);
    return;
  }
  if (unrecorded && !assumed_.gdr_level.empty()) job.env[gdr_level_variable] = assumed_.gdr_level;
  if (run.nccl.empty() && intended.nccl) {
    job.nccl = intended.nccl->value;
  } else if (const std::string& release = run.nccl.empty() ? assumed_.nccl : run.nccl; !release.empty()) {
    job.nccl = parse_nccl_version({release, measured_key("nccl")}, warnings);
  }
  job.back_to_back = run.pacing != Pacing::one_by_one;
  job.gpus_per_thread = run.gpus_per_thread.value_or(1);
}

/// Empty unless the scenario knows them all by name, and tells one host from another.
std::vector<int> RunJobs::hosts_that_matter(const Observation& run, int nodes) {
  const Cluster& cluster = scenario_.cluster();
  const bool are_alike = scenario_.faults().empty() && !has_shaped_fabric(cluster) && cluster.hosts_per_domain() == 1;
  if (cluster.names.given() == 0 || are_alike || !run.nodes || nodes != std::ssize(run.hosts)) return {};
  std::vector<int> hosts;
  for (const std::string& name : run.hosts) {
    if (hosts.emplace_back(cluster.names.find(name).value_or(cluster.nodes)) >= cluster.nodes) return {};
  }
  return alike_.first_like(std::move(hosts));
}

RunJob RunJobs::describe(const Observation& run, Warnings& warnings) {
  stop_if_asked();
  if (run.is_rail_test()) refuse("it is a test of one NIC, without NCCL or MPI; give it to check, locate or accept");
  for (const char* option : {"device_implementation", "unalign", "datatype"}) {
    if (run.test_options.contains(option))
      refuse(fmt::format("the test's option '{}' changes what is timed, and the model lacks it; use compare", option));
  }
  if (const auto missing = missing_fact(run); missing || !run.ranks || !run.collective) refuse(missing.value_or(""));
  if (run.backend == Backend::nccl && !run.backend_is_known && scenario_.job.backend == Backend::mpi) {
    Observation of_mpi = run;
    of_mpi.backend = Backend::mpi;
    return describe(of_mpi, warnings);
  }
  if (run.ranks == 1) refuse("it has one rank, so it measures no link");
  const bool is_split = run.groups > 1;
  if (is_split && (!run.group_stride || run.hosts.empty() || *run.ranks > most_ranks / run.groups)) {
    refuse(
        fmt::format("it ran {} groups at once, and shows no even pattern of them; give a log with its whole list "
                    "of devices, or use compare",
                    run.groups));
  }
  const int ranks = *run.ranks * run.groups;
  const int nodes = is_split ? static_cast<int>(run.hosts.size()) : nodes_of(run, ranks, warnings);
  if (!run.evenly_spread || ranks % nodes != 0)
    refuse(fmt::format("its {} ranks are not spread evenly over its {} nodes, as the model's are", ranks, nodes));
  check_hardware(run, nodes, ranks, warnings);
  RunJob job{run.backend, *run.collective, nodes, ranks / nodes};
  if (is_split) {
    job.group_size = run.ranks;
    job.group_stride = run.group_stride.value_or(1);
  }
  add_software(run, job, warnings);
  job.hosts = hosts_that_matter(run, nodes);
  return job;
}

RunJob RunJobs::describe(const RunCurve& curve, Warnings& warnings) {
  RunJob job = describe(*curve.run, warnings);
  job.datatype = curve.datatype;
  job.reduction = curve.reduction;
  return job;
}

ScenarioDescription RunJobs::scenario_of(const RunJob& job, Warnings& warnings) {
  const ScenarioDescription& whole = scenario_.asked;
  const Cluster& cluster = scenario_.cluster();
  ScenarioDescription asked{whole.cluster, description_of(job), {}, whole.parameters};
  if (!job.hosts.empty()) {
    auto& names = asked.job.hosts.emplace(Given{std::vector<std::string>{}, measured_key("hosts")}).value;
    for (const int host : job.hosts) names.push_back(cluster.names.name(host));
    return asked;
  }
  asked.job.placement = whole.job.placement;
  if (job.nodes <= std::ssize(scenario_.placement.hosts)) asked.job.hosts = whole.job.hosts;
  // Idle nodes only cost time, unless something may name them or they shape the fabric.
  const bool all_matter = !whole.cluster->description().faults.empty() || asked.job.hosts || asked.job.placement ||
                          has_shaped_fabric(cluster);
  if (job.nodes == cluster.nodes || (all_matter && job.nodes < cluster.nodes)) return asked;
  SharedCluster& resized = resized_[job.nodes];
  if (resized == nullptr) {
    resized = model_cluster(
        with_nodes(whole.cluster->description(), {job.nodes, {asked.job.origin.place, "cluster.nodes"}}), warnings);
  }
  asked.cluster = resized;
  return asked;
}

}  // namespace ringside
