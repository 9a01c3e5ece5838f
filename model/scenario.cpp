#include "model/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/idle_settings.hpp"
#include "model/parameters/catalog.hpp"

namespace ringside {
namespace {

/// With "all" collectives, a named algorithm runs those that it has.
void keep_implemented(Job& job, const AlgorithmSelection& selection, const Place& place, Warnings& warnings) {
  if (!job.all_collectives || selection.named.empty()) return;
  std::vector<std::string_view> skipped;
  std::erase_if(job.collectives, [&](Collective collective) {
    const bool lacking = std::ranges::none_of(
        selection.named, [&](Algorithm named) { return implements(named, collective, job.backend); });
    if (lacking) skipped.push_back(collective_names[collective]);
    return lacking;
  });
  warnings.add(place,
               fmt::format("the algorithm does not implement these, which are left out: {}", fmt::join(skipped, ", ")));
}

/// MPI reaches every NIC, whatever NCCL is told. Between GPUs it uses CUDA IPC, and so P2P wherever that works.
NcclSettings mpi_settings(const Cluster& cluster, const Job& job) {
  const PathType between_gpus = cluster.host.p2p ? PathType::sys : PathType::nvb;
  NcclSettings settings{.transports = {.p2p_level = job.device_buffers ? between_gpus : PathType::loc,
                                       .gdr_level = PathType::sys,
                                       .pxn = false,
                                       .nvlink_across_hosts = false,
                                       .nics = indices_below(cluster.nics_per_node()),
                                       .on_cpus = !job.device_buffers}};
  if (cluster.network) {
    settings.network = cluster.network->kind;
    settings.transports.hashing = cluster.network->hashing;
  }
  return settings;
}

std::vector<int> all_hosts(const ScenarioDescription& asked) { return indices_below(asked.cluster->cluster().nodes); }

/// Without the other jobs.
Scenario scenario_on(std::vector<int> free_hosts, ScenarioDescription asked, Warnings& warnings) {
  const Cluster& cluster = asked.cluster->cluster();
  const JobDescription& given = asked.job;
  auto [job, placement] = place_job(given, cluster, std::move(free_hosts), warnings);
  NcclSettings nccl = job.backend == Backend::mpi
                          ? mpi_settings(cluster, job)
                          : read_nccl_settings(given.env, given.nccl ? given.nccl->value : newest_nccl, cluster,
                                               job.ranks_per_node, warnings);
  AlgorithmSelection selection = given.algorithm ? given.algorithm->value : AlgorithmSelection{};
  if (given.protocol) selection.protocol = given.protocol->value;
  if (given.algorithm) keep_implemented(job, selection, given.algorithm->origin.place, warnings);
  Parameters parameters = default_parameters();
  parameters.apply(asked.parameters);
  return {std::move(asked), std::move(job),       std::move(placement),
          std::move(nccl),  std::move(selection), std::move(parameters)};
}

void add_other_jobs(Scenario& scenario, std::vector<int> free_hosts, Warnings& warnings) {
  for (const JobDescription& asked : scenario.asked.other_jobs) {
    std::vector<int> taken = (scenario.others.empty() ? scenario : scenario.others.back()).placement.hosts;
    std::ranges::sort(taken);
    std::erase_if(free_hosts, [&](int host) { return std::ranges::binary_search(taken, host); });
    Scenario other = scenario_on(free_hosts, {scenario.asked.cluster, asked}, warnings);
    const Job& job = other.job;
    if (job.collectives.size() > 1 || job.sizes(job.collectives.front()).size() > 1 || job.ranks() == 1 ||
        job.sizes(job.collectives.front()).front() == Bytes{}) {
      asked.origin.refuse("must repeat one collective of one size above 0, on two ranks or more");
    }
    other.number = static_cast<int>(scenario.others.size()) + 1;
    scenario.others.push_back(std::move(other));
  }
}

}  // namespace

Scenario make_scenario(ScenarioDescription asked, Warnings& warnings) {
  const std::vector<int> hosts = all_hosts(asked);
  for (const ParameterValue& given : asked.parameters) {
    if (const ParameterSpec& spec = catalog().registry[given.index]; spec.is_retired)
      warnings.add({}, fmt::format("the parameter {} has no effect. {}", spec.name, spec.meaning));
  }
  Scenario scenario = scenario_on(hosts, std::move(asked), warnings);
  add_other_jobs(scenario, hosts, warnings);
  warn_about_idle_settings(scenario, warnings);
  return scenario;
}

Scenario with_job(const Scenario& scenario, JobDescription job, Warnings& warnings) {
  ScenarioDescription asked = scenario.asked;
  asked.job = std::move(job);
  Scenario changed = scenario_on(all_hosts(scenario.asked), std::move(asked), warnings);
  changed.others = scenario.others;
  return changed;
}

}  // namespace ringside
