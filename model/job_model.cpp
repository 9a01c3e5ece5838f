#include "model/job_model.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "core/hashing.hpp"
#include "model/predictor.hpp"

namespace ringside {
namespace {

/// MPI searches for nothing: its one ring visits the ranks in order.
NcclGraphs in_order_of_rank(const Router& router) {
  const std::vector<int> order = indices_below(router.communicator().slots_of(0));
  return {.layout = {find_islands(router), {{{order}, {0}}}, NicChoice::rail}, .ring = {.channels = 1}};
}

NcclGraphs connected_graphs(const Scenario& scenario, const Router& router) {
  if (!router.has_network()) {
    const std::vector<Island> islands = find_islands(router);
    if (islands.front().size < router.communicator().slots_of(0)) {
      throw InputError{scenario.place_of_variable("NCCL_SHM_DISABLE"),
                       "without shared memory, the GPUs of a node cannot reach each other; remove NCCL_SHM_DISABLE or "
                       "add a [cluster.network] table"};
    }
    if (islands.size() > 1 && scenario.job.backend == Backend::nccl &&
        router.communicator().hosts().front() / scenario.cluster().hosts_per_domain() ==
            router.communicator().hosts().back() / scenario.cluster().hosts_per_domain()) {
      throw InputError{scenario.asked.job.origin.place,
                       "NCCL_MNNVL_ENABLE, NCCL_P2P_DISABLE or NCCL_P2P_LEVEL turns off NVLink between hosts; remove "
                       "it or add a [cluster.network] table"};
    }
    if (islands.size() > 1) {
      throw InputError{scenario.asked.job.nodes ? scenario.asked.job.nodes->origin.place
                                                : scenario.asked.cluster->description().nodes_place,
                       fmt::format("a job on {} nodes needs a network; add a [cluster.network] table with kind, "
                                   "nics_per_node and nic_rate, or use {}",
                                   scenario.job.nodes,
                                   counted(router.communicator().index_of(islands.front().size - 1) + 1, "node"))};
    }
  }
  if (scenario.job.backend == Backend::mpi) return in_order_of_rank(router);
  return search_graphs(router, scenario.cluster().host, scenario.nccl);
}

/// Groups with the same GPUs, and as many hosts in each NVLink domain, have the same layout.
using GroupShapeKey = std::pair<std::vector<std::vector<int>>, std::vector<int>>;

GroupShapeKey shape_of(const Router& router) {
  const Communicator& communicator = router.communicator();
  std::vector<int> domain_starts;
  for (int host = 1; host < std::ssize(communicator.hosts()); ++host) {
    const Rank rank = communicator.first_rank(host);
    if (router.domain_of(rank) != router.domain_of(rank - 1)) domain_starts.push_back(rank);
  }
  return {communicator.gpu_sets(), domain_starts};
}

[[noreturn]] void refuse_cut_off(const Scenario& scenario, const std::set<int>& hosts, const std::set<Rank>& ranks) {
  const std::string where = scenario.cluster().names.ranges(std::vector(hosts.begin(), hosts.end()));
  const std::string who = fmt::format("rank{} {} on {}", ranks.size() == 1 ? "" : "s",
                                      number_ranges(std::vector(ranks.begin(), ranks.end())), where);
  std::vector<std::string> dead;
  Place place = scenario.asked.cluster->description().network_place;
  for (const LinkFault& fault : scenario.faults()) {
    if (fault.efficiency > 0) continue;
    if (dead.empty()) place = fault.place;
    dead.push_back(fault.name);
  }
  const std::string cause =
      dead.empty() ? "no link of the network reaches" : "with " + abridged(dead) + " dead, no route reaches";
  throw InputError{
      place, fmt::format("{} {}{}: {} cut off; leave {} out with {}.hosts", cause, who,
                         scenario.number > 0 ? " of another job" : "", ranks.size() == 1 ? "it is" : "they are", where,
                         scenario.number > 0 ? "other_job" : "job")};
}

}  // namespace

NcclGraphs JobModel::place_groups() {
  const TransportRules& rules = scenario_.nccl.transports;
  const auto route_cache = std::make_shared<RouteCache>(scenario_.asked.cluster, rules);
  std::map<GroupShapeKey, std::shared_ptr<const NcclGraphs>> by_shape;
  std::shared_ptr<const NcclGraphs> first;
  bool multicasts = true;
  std::set<int> lost_hosts;
  std::set<Rank> lost_ranks;
  for (const Communicator& communicator : scenario_.placement.groups) {
    Router router{route_cache, communicator, mixed(scenario_.number, groups_.size())};
    std::shared_ptr<const NcclGraphs>& graphs = by_shape[shape_of(router)];
    if (graphs == nullptr) graphs = std::make_shared<NcclGraphs>(connected_graphs(scenario_, router));
    if (first == nullptr) first = graphs;
    for (const Rank rank : router.apply_outages(graphs->layout.island_count() > 1 || !rules.shared_memory)) {
      lost_hosts.insert(communicator.host_of(rank));
      lost_ranks.insert(scenario_.placement.rank_in_job(groups_.size(), rank));
    }
    if (router.has_rails_apart() && !communicator.is_regular()) {
      throw InputError{scenario_.place_of(scenario_.asked.job.members),
                       "the network does not join its rails, so the job needs the same GPUs on every host"};
    }
    multicasts = multicasts && router.can_multicast();
    groups_.push_back({std::move(router), {graphs, &graphs->layout}});
  }
  if (!lost_ranks.empty()) refuse_cut_off(scenario_, lost_hosts, lost_ranks);
  NcclGraphs graphs = *first;
  if (!multicasts) graphs.nvls = {};
  return graphs;
}

int JobModel::trials() const {
  const auto& hashing = scenario_.nccl.transports.hashing;
  return hashing && reach() == Reach::network ? hashing->seeds : 1;
}

JobModel::JobModel(Scenario scenario)
    : scenario_{std::move(scenario)},
      graphs_{place_groups()},
      conditions_{.channels = {graphs_, scenario_.nccl, scenario_.cluster().host},
                  .generation = scenario_.cluster().host.generation,
                  .pcie_gen = scenario_.cluster().host.pcie_gen,
                  .network = scenario_.nccl.network,
                  .memory_bandwidth = scenario_.cluster().host.memory_bandwidth,
                  .domain_spans_hosts = graphs_.layout.islands.front().size > router().communicator().slots_of(0),
                  .fetches_work_from_host = !scenario_.nccl.version.since(13),
                  .gpus_per_thread = scenario_.job.gpus_per_thread,
                  .back_to_back = scenario_.job.back_to_back,
                  .backend = scenario_.job.backend,
                  .doublings_of_hosts = std::log2(scenario_.job.nodes),
                  .device_buffers = scenario_.job.device_buffers,
                  .library = scenario_.job.library,
                  .experts = scenario_.job.experts.value_or(ExpertLayer{}),
                  .is_superchip = scenario_.cluster().host.c2c_rate > Bandwidth{}} {}

JobModel::~JobModel() = default;

Predictor& JobModel::predictor(Collective collective, Warnings& warnings) const {
  const std::scoped_lock lock{mutex_};
  std::unique_ptr<Predictor>& predictor = predictors_[collective];
  if (predictor == nullptr) predictor = std::make_unique<Predictor>(*this, collective, warnings);
  return *predictor;
}

std::span<const std::unique_ptr<JobModel>> JobModel::on_other_layouts() const {
  std::call_once(layouts_made_, [&] {
    if (scenario_.job.backend == Backend::mpi || reach() == Reach::gpu_link || !scenario_.others.empty()) return;
    for (const SharedCluster& cluster : scenario_.asked.cluster->other_layouts()) {
      Scenario moved = scenario_;
      moved.asked.cluster = cluster;
      moved.calibration.reset();
      try {
        other_layouts_.push_back(std::make_unique<JobModel>(std::move(moved)));
      } catch (const InputError&) {
        // The job's settings rule this layout out.
        continue;
      }
    }
  });
  return other_layouts_;
}

int JobModel::nics_per_island() const {
  const Communicator& communicator = router().communicator();
  std::set<std::pair<int, int>> nics;
  for (Rank rank = 0; rank < graphs_.layout.islands.front().size; ++rank) {
    for (const int nic : router().nics(rank).receiving(communicator.slot_of(rank)).nics)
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
