#include "model/job_model.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

namespace ringside {
namespace {

Communicator place_ranks(const Scenario& scenario) {
  const int slots = scenario.job.ranks_per_node;
  Communicator communicator = Communicator::packed(scenario.job.nodes, slots);
  if (scenario.job.backend == Backend::mpi) {
    for (int& socket : communicator.gpus) socket = socket * scenario.cluster.cpus_per_node() / slots;
  }
  return communicator;
}

/// MPI searches for nothing: its one ring visits the ranks in order.
NcclGraphs in_order_of_rank(const Router& router) {
  const std::vector<int> order = Communicator::packed(1, router.communicator().slots()).gpus;
  return {.layout = {find_islands(router), {{{order}, {0}}}, NicChoice::rail}, .ring = {.channels = 1}};
}

NcclGraphs connected_graphs(const Scenario& scenario, const Router& router) {
  if (!router.has_network()) {
    const std::vector<Island> islands = find_islands(router);
    if (islands.front().size < scenario.job.ranks_per_node) {
      throw InputError{scenario.place_of("job.env.NCCL_SHM_DISABLE"),
                       "without shared memory, the GPUs of a node cannot reach each other; remove NCCL_SHM_DISABLE or "
                       "add a [cluster.network] table"};
    }
    if (islands.size() > 1 && scenario.job.backend == Backend::nccl &&
        scenario.job.nodes <= scenario.cluster.hosts_per_domain()) {
      throw InputError{scenario.place_of("job.env"),
                       "NCCL_MNNVL_ENABLE, NCCL_P2P_DISABLE or NCCL_P2P_LEVEL turns off NVLink between hosts; remove "
                       "it or add a [cluster.network] table"};
    }
    if (islands.size() > 1) {
      throw InputError{
          scenario.place_of(scenario.find("job.nodes") != nullptr ? "job.nodes" : "cluster.nodes"),
          fmt::format("a job on {} nodes needs a network; add a [cluster.network] table with kind, "
                      "nics_per_node and nic_rate, or use {}",
                      scenario.job.nodes, counted(islands.front().size / scenario.job.ranks_per_node, "node"))};
    }
  }
  if (scenario.job.backend == Backend::mpi) return in_order_of_rank(router);
  return search_graphs(router, scenario.cluster.host, scenario.nccl);
}

}  // namespace

JobModel::JobModel(const Scenario& scenario)
    : scenario_{scenario},
      router_{scenario.topology, place_ranks(scenario), scenario.nccl.transports, scenario.cluster.hosts_per_domain()},
      graphs_{connected_graphs(scenario, router_)},
      conditions_{.channels = {graphs_, scenario.nccl, scenario.cluster.host.generation},
                  .generation = scenario.cluster.host.generation,
                  .pcie_gen = scenario.cluster.host.pcie_gen,
                  .network = scenario.nccl.network,
                  .memory_bandwidth = scenario.cluster.host.memory_bandwidth,
                  .domain_spans_hosts = graphs_.layout.islands.front().size > scenario.job.ranks_per_node,
                  .fetches_work_from_host = !scenario.nccl.version.since(13),
                  .gpus_per_thread = scenario.job.gpus_per_thread,
                  .back_to_back = scenario.job.back_to_back,
                  .backend = scenario.job.backend,
                  .doublings_of_hosts = std::log2(scenario.job.nodes)} {}

int JobModel::nics_per_island() const {
  const Communicator& communicator = router_.communicator();
  std::set<std::pair<int, int>> nics;
  for (Rank rank = 0; rank < graphs_.layout.islands.front().size; ++rank) {
    for (const int nic : router_.nics().receiving(communicator.slot_of(rank)).nics)
      nics.emplace(communicator.host_of(rank), nic);
  }
  return static_cast<int>(nics.size());
}

Reach JobModel::reach() const {
  if (graphs_.layout.island_count() > 1) return Reach::network;
  if (conditions_.backend == Backend::mpi) return Reach::host;
  return graphs_.local_type <= PathType::nvb ? Reach::gpu_link : Reach::host;
}

}  // namespace ringside
