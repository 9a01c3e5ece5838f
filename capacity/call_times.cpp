#include "capacity/call_times.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/calibration/use.hpp"
#include "model/kernels/timing.hpp"

namespace ringside {
namespace {

/// The group itself if it tiles the nodes. Otherwise one of its size that does, with no more ranks on a node.
RankGroup tiling(RankGroup group, const Job& job) {
  const int slots = job.ranks_per_node;
  const auto fits = [&](int count) { return count % slots == 0 || slots % count == 0; };
  if (fits(group.stride) && fits(group.stride * group.size)) return group;
  if (group.stride > slots) return {group.size, group.stride / slots * slots};
  const int most_local = std::gcd(group.size, slots);
  int local = std::gcd(most_local, slots / group.stride);
  if (group.size / local > job.nodes) local = most_local;
  return {group.size, slots / local};
}

}  // namespace

JobDescription job_on(const Scenario& scenario, int nodes) {
  JobDescription job = scenario.asked.job;
  job.nodes = Given{nodes, {job.origin.place, "job.nodes"}};
  return job;
}

Scenario calibrated_job(const Scenario& scenario, JobDescription job, const std::optional<Calibration>& calibration,
                        Warnings& warnings) {
  Scenario changed = with_job(scenario, std::move(job), warnings);
  if (calibration) apply_calibration(changed, *calibration, warnings);
  return changed;
}

CallTime time_call(const JobModel& model, Collective collective, Bytes size, Warnings& warnings) {
  Predictor& predictor = model.predictor(collective, warnings);
  const Prediction prediction = predictor.predict(Bytes{std::ceil(size.value())}, predictor.parameters());
  CallTime time = call_time_of(model, prediction);
  if (const auto algorithm = prediction.algorithm; algorithm && is_library_kernel(*algorithm))
    time.is_kernel_backed = is_kernel_measured(predictor.compiled(*algorithm), model.conditions());
  return time;
}

CallTime call_time_of(const JobModel& model, const Prediction& prediction) {
  const Timing& timing = prediction.timing;
  const bool by_link = timing.bottleneck == Bottleneck::link && timing.busiest;
  const Seconds time = prediction.seeds ? prediction.seeds->median : prediction.time();
  return {.time = time,
          .low = prediction.low,
          .high = prediction.high,
          .scattered = time,
          .crosses_network = model.reach() == Reach::network,
          .algorithm = std::string{prediction.algorithm ? algorithm_names[*prediction.algorithm] : "none"},
          .limit = by_link ? model.scenario().topology().link_name(timing.busiest->link)
                           : std::string{bottleneck_names[timing.bottleneck]}};
}

JobDescription CallTimes::job_for(const Kind& kind) const {
  const RankGroup group = kind.group;
  const Job& whole = scenario_.job;
  const int span = std::max(1, group.size * group.stride / whole.ranks_per_node);
  const bool one_will_do = !on_all_nodes_ && span == 1 && scenario_.faults().empty() && scenario_.others.empty();
  JobDescription job = job_on(scenario_, one_will_do ? 1 : whole.nodes / span * span);
  job.group_size = Given{group.size, {job.origin.place, "job.group_size"}};
  job.group_stride = Given{group.stride, {job.origin.place, "job.group_stride"}};
  if (kind.sends || kind.library != KernelLibrary::nccl) {
    job.algorithm.reset();
    job.protocol.reset();
  }
  const Origin workload{job.origin.place, "the workload"};
  job.library = Given{kind.library, workload};
  if (kind.experts) job.experts = Given{*kind.experts, workload};
  if (kind.is_scattered) job.placement = Given{Packing::scattered, workload};
  return job;
}

const JobModel& CallTimes::model_of(const StepCall& call, bool is_scattered, Warnings& warnings) {
  const Kind kind{tiling(call.group, scenario_.job), is_point_to_point(call.collective), call.library, call.experts,
                  is_scattered};
  std::unique_ptr<const JobModel>& model = models_[kind];
  if (model == nullptr)
    model = std::make_unique<JobModel>(calibrated_job(scenario_, job_for(kind), calibration_, warnings));
  return *model;
}

CallTime CallTimes::time_of(const StepCall& call, bool is_scattered, Warnings& warnings) {
  CallTime time = time_call(model_of(call, is_scattered, warnings), call.collective, call.size, warnings);
  time.on_substitute_groups = tiling(call.group, scenario_.job) != call.group;
  return time;
}

void CallTimes::fill_in(StepPlan& plan, Warnings& warnings) {
  for (StepCall& call : plan.calls) call.each = time_of(call, false, warnings);
}

void CallTimes::add_scattered(StepPlan& plan, Warnings& warnings) {
  const Cluster& cluster = scenario_.cluster();
  const JobDescription& job = scenario_.asked.job;
  // Schedulers keep to whole NVLink domains.
  if (job.hosts || job.placement || cluster.hosts_per_domain() > 1 || !scenario_.others.empty() || !cluster.network ||
      cluster.network->fabric->description().empty())
    return;
  for (StepCall& call : plan.calls) {
    if (call.each.crosses_network) call.each.scattered = time_of(call, true, warnings).time;
  }
}

}  // namespace ringside
