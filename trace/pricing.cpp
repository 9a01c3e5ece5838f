#include "trace/pricing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "capacity/call_times.hpp"
#include "core/commonest.hpp"
#include "core/interruption.hpp"
#include "trace/thresholds.hpp"

namespace ringside {
namespace {

/// For each rank, the place of its host among the job's. Empty unless every rank names one.
std::vector<int> hosts_in_trace(const TracedJob& job, std::vector<std::string>& names) {
  if (!job.has_all_ranks() || std::ranges::any_of(job.ranks, &std::string::empty, &TracedRank::host)) return {};
  std::map<std::string, int> places;
  std::vector<int> hosts;
  for (const TracedRank& rank : job.ranks) {
    const auto [entry, is_new] = places.try_emplace(rank.host, static_cast<int>(names.size()));
    if (is_new) names.push_back(rank.host);
    hosts.push_back(entry->second);
  }
  return hosts;
}

/// The hosts that the job ran on, in its order.
std::vector<int> choose_hosts(const Scenario& scenario, std::span<const std::string> names) {
  const Cluster& cluster = scenario.cluster();
  std::vector<int> hosts;
  for (const std::string& name : names) {
    const std::optional<int> host = cluster.names.find(name);
    if (host && *host < cluster.nodes && std::ranges::count(hosts, *host) == 0) hosts.push_back(*host);
  }
  if (!names.empty() && hosts.size() == names.size()) return hosts;
  const JobDescription& asked = scenario.asked.job;
  return asked.hosts || asked.placement ? scenario.placement.hosts : indices_below(cluster.nodes);
}

class CallPricer {
 public:
  CallPricer(const TracedJob& job, const TraceHardware& hardware, bool on_all_nodes, Warnings& warnings)
      : job_{job}, hardware_{hardware}, scenario_{hardware.scenario}, warnings_{warnings}, on_all_nodes_{on_all_nodes} {
    for (const TracedGroup& group : job.groups) {
      if (const auto stride = group.stride()) firsts_of_shape_[{group.size, *stride}].insert(group.ranks.front());
    }
  }

  void place(bool on_own_hosts) {
    const Cluster& cluster = scenario_.cluster();
    if (!cluster.has_gpus()) {
      throw InputError{scenario_.asked.cluster->description().gpu_place,
                       "the traces are of GPUs; name the GPU that the job ran on"};
    }
    const JobDescription& asked = scenario_.asked.job;
    int& per_node = priced.ranks_per_node;
    per_node =
        std::min(job_.world_size, asked.ranks_per_node ? asked.ranks_per_node->value : cluster.host.gpus_per_node);
    if (asked.nodes && !asked.ranks_per_node && job_.world_size % asked.nodes->value == 0)
      per_node = std::min(per_node, job_.world_size / asked.nodes->value);
    std::vector<std::string> names;
    const std::vector<int> traced = on_own_hosts ? hosts_in_trace(job_, names) : std::vector<int>{};
    // Containers may have a name each, or all the same.
    const auto most_on_host = traced.empty() ? 0 : static_cast<int>(std::ranges::count(traced, commonest(traced)));
    priced.follows_trace =
        !traced.empty() && std::ssize(names) <= cluster.nodes && most_on_host <= cluster.host.gpus_per_node;
    if (priced.follows_trace) per_node = most_on_host;
    hosts_ = choose_hosts(scenario_, priced.follows_trace ? names : std::vector<std::string>{});
    const std::size_t nodes = priced.follows_trace ? names.size() : (job_.world_size + per_node - 1) / per_node;
    if (nodes > hosts_.size()) {
      throw InputError{scenario_.asked.cluster->description().nodes_place,
                       fmt::format("the job has {} on {}, and the scenario offers {} of {}; correct cluster.nodes, "
                                   "cluster.gpus_per_node or [job]",
                                   counted(job_.world_size, "rank"), counted(static_cast<long long>(nodes), "node"),
                                   counted(std::ssize(hosts_), "node"), counted(cluster.host.gpus_per_node, "GPU"))};
    }
    hosts_.resize(nodes);
    std::vector<int> taken(nodes);
    for (int rank = 0; rank < job_.world_size; ++rank) {
      const int place = priced.follows_trace ? traced[rank] : rank / per_node;
      is_packed_ = is_packed_ && place == rank / per_node;
      priced.gpus.push_back({hosts_[place], taken[place]++});
    }
  }

  std::shared_ptr<const JobModel> model_of(const CallKind& kind) {
    const TracedGroup& group = job_.groups[kind.group];
    if (!kind.collective || kind.library != CallLibrary::nccl || kind.size_known < SizeKnown::roughly ||
        kind.size <= Bytes{} || group.size < 2 || (group.sends && !group.is_pair))
      return nullptr;
    stop_if_asked();
    return model_for(kind.group, *kind.collective);
  }

  std::optional<ExpectedCall> price(const CallKind& kind) {
    const std::shared_ptr<const JobModel> found = model_of(kind);
    if (!found || !kind.collective) return std::nullopt;
    const JobModel& model = *found;
    Predictor& predictor = model.predictor(*kind.collective, warnings_);
    const Prediction prediction = predictor.predict(kind.size, predictor.parameters());
    const CallTime alone = call_time_of(model, prediction);
    const double slowdown = 1 + slowdown_beside_compute * kind.beside_compute;
    return ExpectedCall{.time = alone.time * slowdown,
                        .low = alone.low * slowdown,
                        .high = alone.high * slowdown,
                        .tolerance = tolerance_for(kind, model, prediction),
                        .algorithm = alone.algorithm,
                        .limit = alone.limit,
                        .nodes = model.scenario().job.nodes,
                        .groups_at_once = static_cast<int>(model.groups().size()),
                        .crosses_network = alone.crosses_network,
                        .measures_links = measures_bandwidth(prediction)};
  }

  PricedJob priced;

 private:
  [[nodiscard]] Tolerance tolerance_for(const CallKind& kind, const JobModel& model,
                                        const Prediction& prediction) const {
    const Tolerance of_benchmark = tolerance_of(model, prediction, {}, std::nullopt);
    // Another call of the rank may have had half of its links, and compute that the traces do not show may have run.
    const double unseen =
        std::log1p(kind.beside_traffic) + (job_.has_compute() ? 0 : std::log1p(slowdown_beside_compute));
    Tolerance tolerance{std::max(of_benchmark.doubt, least_doubted_slowness_of_job) + unseen};
    // Groups that do not tile the job are modelled alone, though others may use their NICs.
    const Job& modelled = model.scenario().job;
    const bool may_share_nics = model.reach() == Reach::network && model.groups().size() == 1 &&
                                modelled.ranks() < modelled.nodes * priced.ranks_per_node &&
                                scenario_.cluster().nics_per_node() < priced.ranks_per_node;
    if (of_benchmark.failure && !may_share_nics) {
      tolerance.failure = std::max(*of_benchmark.failure, least_failing_slowness_of_job) + unseen +
                          std::log1p(slowdown_beside_compute * kind.beside_compute);
    }
    return tolerance;
  }

  /// The nodes whose ranks fall evenly into groups like this one, which then run at once. 0 if it is one of a kind.
  [[nodiscard]] int tiled_nodes(const TracedGroup& group, int stride, int own_nodes) const {
    const int slots = priced.ranks_per_node;
    const auto span = static_cast<long long>(group.size) * stride;
    const auto fits = [&](long long count) { return count % slots == 0 || slots % count == 0; };
    const auto likes = firsts_of_shape_.find({group.size, stride});
    const bool is_alone = job_.has_all_ranks() && likes != firsts_of_shape_.end() && likes->second.size() == 1;
    if (!is_packed_ || (is_alone && group.size < job_.world_size) || !fits(stride) || !fits(span)) return 0;
    const long long nodes_of_tile = std::max(1LL, span / slots);
    if (own_nodes != std::min<long long>(group.size, nodes_of_tile)) return 0;
    // Healthy nodes are alike, so one can stand for all.
    if (!on_all_nodes_ && span <= slots && scenario_.faults().empty() && scenario_.others.empty()) return 1;
    return static_cast<int>(job_.world_size / slots / nodes_of_tile * nodes_of_tile);
  }

  [[nodiscard]] JobDescription job_for(Collective collective) const {
    const JobDescription& given = scenario_.asked.job;
    JobDescription job{
        .origin = given.origin, .collectives = {{collective, given.origin}}, .nccl = given.nccl, .env = given.env};
    job.backend = Given{Backend::nccl, given.origin};
    if (!is_point_to_point(collective) && scenario_.job.backend == Backend::nccl) {
      job.algorithm = given.algorithm;
      job.protocol = given.protocol;
    }
    if (job.nccl || job_.nccl.empty()) return job;
    try {
      Warnings of_trace;
      job.nccl = Given{parse_nccl_version({job_.nccl, {}}, of_trace), given.origin};
    } catch (const InputError&) {
      warnings_.add({},
                    "the traces name no release of NCCL that Ringside knows, so the newest is assumed; set job.nccl");
    }
    return job;
  }

  /// A group whose ranks are not known is taken for neighbours.
  std::shared_ptr<const JobModel> model_for(int number, Collective collective) {
    std::shared_ptr<const JobModel>& known = model_of_group_[{number, collective}];
    if (known != nullptr) return known;
    TracedGroup group = job_.groups[number];
    if (group.ranks.empty()) group.ranks = indices_below(group.size);
    std::vector<GpuAddress> members;
    std::set<int> own_hosts;
    for (const int rank : group.ranks) own_hosts.insert(members.emplace_back(priced.gpus[rank]).host);
    const int stride = group.stride().value_or(0);
    const int nodes = stride > 0 ? tiled_nodes(group, stride, static_cast<int>(own_hosts.size())) : 0;
    std::shared_ptr<const JobModel>& model =
        models_[{collective, nodes > 0 ? std::vector{no_index, group.size, stride, nodes} : group.ranks}];
    if (model != nullptr) return known = model;

    JobDescription job = job_for(collective);
    const Origin& origin = job.origin;
    if (nodes == 0) {
      job.members = Given{std::move(members), origin};
    } else {
      std::vector<std::string> names;
      for (const int host : std::span{hosts_}.first(nodes)) names.push_back(scenario_.cluster().names.name(host));
      job.hosts = Given{std::move(names), origin};
      job.ranks_per_node = Given{priced.ranks_per_node, origin};
      job.group_size = Given{group.size, origin};
      job.group_stride = Given{stride, origin};
    }
    model = std::make_shared<JobModel>(calibrated_job(scenario_, std::move(job), hardware_.calibration, warnings_));
    return known = model;
  }

  const TracedJob& job_;
  const TraceHardware& hardware_;
  const Scenario& scenario_;
  Warnings& warnings_;
  bool on_all_nodes_;
  std::vector<int> hosts_;
  bool is_packed_ = true;
  std::map<std::pair<int, int>, std::set<int>> firsts_of_shape_;
  std::map<std::pair<Collective, std::vector<int>>, std::shared_ptr<const JobModel>> models_;
  std::map<std::pair<int, Collective>, std::shared_ptr<const JobModel>> model_of_group_;
};

}  // namespace

PricedJob price_calls(const TracedJob& job, std::span<const CallKind> kinds, const TraceHardware& hardware,
                      bool on_own_hosts, Warnings& warnings) {
  CallPricer pricer{job, hardware, false, warnings};
  pricer.place(on_own_hosts);
  for (const CallKind& kind : kinds) pricer.priced.expected.push_back(pricer.price(kind));
  return std::move(pricer.priced);
}

std::vector<std::shared_ptr<const JobModel>> models_of_kinds(const TracedJob& job, std::span<const CallKind> kinds,
                                                             const TraceHardware& hardware, bool on_own_hosts) {
  Warnings told_before;
  CallPricer pricer{job, hardware, true, told_before};
  pricer.place(on_own_hosts);
  std::vector<std::shared_ptr<const JobModel>> models;
  for (const CallKind& kind : kinds) models.push_back(pricer.model_of(kind));
  return models;
}

}  // namespace ringside
