#include "calibrate/run_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/benchmark.hpp"
#include "measure/data.hpp"

namespace ringside {
namespace {

[[noreturn]] void refuse(std::string_view reason) { throw InputError{{}, reason}; }

bool is_relevant(std::string_view variable, Backend backend) {
  if (backend == Backend::mpi) return variable.starts_with("OMPI_MCA_coll_tuned");
  return variable.starts_with("NCCL_") && !variable.starts_with("NCCL_DEBUG") && !variable.starts_with("NCCL_TESTS") &&
         variable != "NCCL_VERSION";
}

/// A run's hosts, if the scenario knows them all by name and tells one host from another.
std::string hosts_that_matter(const Scenario& scenario, const Observation& run, int nodes) {
  const Cluster& cluster = scenario.cluster;
  const bool has_fabric = cluster.network && !cluster.network->fabric->description().empty();
  const bool are_alike = scenario.faults.empty() && !has_fabric && cluster.hosts_per_domain() == 1;
  if (cluster.names.given() == 0 || are_alike || !run.nodes || nodes != std::ssize(run.hosts)) return "";
  std::vector<std::string> names;
  for (const std::string& name : run.hosts) {
    const int host = cluster.names.find(name).value_or(cluster.nodes);
    if (host >= cluster.nodes) return "";
    names.push_back(cluster.names.name(host));
  }
  return fmt::format("{}", fmt::join(names, ","));
}

}  // namespace

bool records_settings(const Observation& run) {
  // Ringside's workers record all that are set.
  return worker_names.find(run.tool) ||
         std::ranges::any_of(run.env, [&](const auto& variable) { return is_relevant(variable.first, run.backend); });
}

RunJobs::RunJobs(const Scenario& scenario, Assumptions assumed, Warnings& warnings)
    : scenario_{scenario}, assumed_{std::move(assumed)}, gpus_{read_gpus(scenario.source)}, warnings_{warnings} {}

int RunJobs::nodes_of(const Observation& run, int ranks) const {
  if (run.nodes) return *run.nodes;
  const int per_node = scenario_.job.ranks_per_node;
  int nodes = (ranks + per_node - 1) / per_node;
  if (run.backend == Backend::mpi && scenario_.find("job.ranks_per_node") == nullptr)
    nodes = std::min(ranks, scenario_.job.nodes);
  // A test between two ranks is nearly always meant for the network.
  if (ranks == 2 && run.collective == Collective::sendrecv && scenario_.cluster.network) nodes = 2;
  warnings_.add({run.source.source},
                fmt::format("does not say how many nodes ran its {}; it is taken to be {}. Give --nodes if not",
                            counted(ranks, "rank"), nodes));
  return nodes;
}

void RunJobs::check_hardware(const Observation& run, int nodes, int ranks) const {
  const Cluster& cluster = scenario_.cluster;
  if (nodes > cluster.hosts_per_domain() && !cluster.network) {
    refuse(
        fmt::format("it ran on {} nodes, and the scenario has no [cluster.network] with a nic_rate; add one", nodes));
  }
  if (run.backend == Backend::mpi) {
    if (run.device_buffers) {
      warnings_.add({run.source.source},
                    "timed MPI on GPU buffers, so the mpi parameters will include the copies to and from them");
    }
    return;
  }
  if (!cluster.has_gpus()) refuse("it is a run of NCCL, and the scenario has no GPUs");
  if (ranks / nodes > cluster.host.gpus_per_node) {
    refuse(fmt::format("it has {} ranks on a node, and the scenario has gpus_per_node = {}", ranks / nodes,
                       cluster.host.gpus_per_node));
  }
  const GpuPreset* logged = run.gpu.empty() ? nullptr : gpus_.find(run.gpu);
  if (logged != nullptr && logged->generation != cluster.host.generation) {
    refuse(fmt::format("it ran on {}, and the scenario has {}", run.gpu, cluster.host.name));
  }
  if (logged != nullptr && logged->name != cluster.host.name) {
    warnings_.add(
        scenario_.place_of("cluster.gpu"),
        fmt::format("gpu is {}, but some runs were on {}; they are used all the same", cluster.host.name, run.gpu));
  }
}

void RunJobs::add_software(const Observation& run, JobSpec& spec) const {
  const bool silent = !records_settings(run);
  for (const auto& [name, value] : run.env) {
    if (is_relevant(name, run.backend)) spec["env." + name] = value;
  }
  if (const Setting* env = scenario_.find("job.env"); env != nullptr && silent) {
    for (const Setting& variable : env->entries()) {
      if (is_relevant(variable.key, run.backend)) spec["env." + variable.key] = variable.text();
    }
  }
  if (run.backend == Backend::mpi) {
    // One job is the same however its algorithm was forced.
    if (!run.points.empty() && algorithm_names.find(run.points.front().algorithm)) {
      std::erase_if(spec, [](const auto& entry) { return entry.first.starts_with("env."); });
      spec["algorithm"] = run.points.front().algorithm;
      return;
    }
    const auto runs_it = [&](Algorithm named) { return run.collective && implements(named, *run.collective); };
    const Setting* named = scenario_.find("job.algorithm");
    if (named != nullptr && silent && std::ranges::any_of(scenario_.selection.named, runs_it))
      spec["algorithm"] = named->text();
    return;
  }
  if (silent && !assumed_.gdr_level.empty()) spec["env.NCCL_NET_GDR_LEVEL"] = assumed_.gdr_level;
  if (!assumed_.nccl.empty()) spec["nccl"] = assumed_.nccl;
  if (const Setting* release = scenario_.find("job.nccl")) spec["nccl"] = release->text();
  if (!run.nccl.empty()) spec["nccl"] = run.nccl;
  if (run.pacing == Pacing::one_by_one) spec["back_to_back"] = "false";
  spec["gpus_per_thread"] = std::to_string(run.gpus_per_thread.value_or(1));
}

JobSpec RunJobs::describe(const Observation& run) const {
  if (run.status != Status::ok) refuse(run.problem);
  if (const auto missing = missing_fact(run); missing || !run.ranks || !run.collective) refuse(missing.value_or(""));
  if (run.backend == Backend::nccl && !run.backend_is_known && scenario_.job.backend == Backend::mpi) {
    Observation of_mpi = run;
    of_mpi.backend = Backend::mpi;
    return describe(of_mpi);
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
  const int nodes = is_split ? static_cast<int>(run.hosts.size()) : nodes_of(run, ranks);
  if (!run.evenly_spread || ranks % nodes != 0)
    refuse(fmt::format("its {} ranks are not spread evenly over its {} nodes, as the model's are", ranks, nodes));
  check_hardware(run, nodes, ranks);
  JobSpec spec{{"backend", std::string{backend_names[run.backend]}},
               {"collectives", std::string{collective_names[*run.collective]}},
               {"nodes", std::to_string(nodes)},
               {"ranks_per_node", std::to_string(ranks / nodes)}};
  if (is_split) {
    spec["group_size"] = std::to_string(*run.ranks);
    spec["group_stride"] = std::to_string(run.group_stride.value_or(1));
  }
  add_software(run, spec);
  if (const std::string hosts = hosts_that_matter(scenario_, run, nodes); !hosts.empty()) spec["hosts"] = hosts;
  return spec;
}

Setting RunJobs::scenario_of(const JobSpec& spec) const {
  Setting root = scenario_.source;
  root.erase("job");
  root.erase("other_job");
  for (const auto& [key, value] : spec) root.assign("job." + key, text_setting(value, {"a measured job"}));
  if (spec.contains("hosts")) return root;
  if (const Setting* packing = scenario_.find("job.placement")) root.assign("job.placement", *packing);
  const std::string& nodes = spec.at("nodes");
  const Setting* hosts = scenario_.find("job.hosts");
  if (hosts != nullptr && std::stoi(nodes) <= std::ssize(scenario_.placement.hosts)) root.assign("job.hosts", *hosts);
  // Idle nodes only cost time, unless something may name them or they shape the fabric.
  const auto& network = scenario_.cluster.network;
  const bool all_matter = root.find("fault") != nullptr || root.find("job")->find("hosts") != nullptr ||
                          scenario_.find("job.placement") != nullptr ||
                          (network && !network->fabric->description().empty());
  if (!all_matter || std::stoi(nodes) > scenario_.cluster.nodes)
    root.assign("cluster.nodes", text_setting(nodes, {"a measured job"}));
  return root;
}

}  // namespace ringside
