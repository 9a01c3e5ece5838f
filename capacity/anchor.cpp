#include "capacity/anchor.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "capacity/call_times.hpp"
#include "capacity/plan_settings.hpp"
#include "capacity/racks.hpp"
#include "core/percent.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

Scenario anchor_scenario(ScenarioDescription asked, const Anchor& anchor, Warnings& warnings) {
  ClusterDescription healthy = asked.cluster->description();
  if (!std::exchange(healthy.faults, {}).empty()) asked.cluster = model_cluster(healthy, warnings);
  asked.other_jobs.clear();
  asked.job.hosts.reset();
  asked.job.placement.reset();
  asked.job.nodes.reset();
  const Scenario given = make_scenario(asked, warnings);
  const int slots = given.job.ranks_per_node;
  if (anchor.gpus > slots)
    require_multiple(anchor.gpus, "GPUs of the anchor", slots, "the GPUs of a node", anchor.place);
  const int nodes = std::max(1, anchor.gpus / slots);
  JobDescription job = job_on(given, nodes);
  job.ranks_per_node = Given{anchor.gpus / nodes, {anchor.place, "job.ranks_per_node"}};
  if (nodes <= given.cluster().nodes &&
      (given.cluster().hosts_per_domain() == 1 || nodes <= given.cluster().hosts_per_domain()))
    return with_job(given, job, warnings);
  asked.cluster = model_cluster(with_nodes(std::move(healthy), {nodes, {anchor.place, "cluster.nodes"}}), warnings);
  spread_over_domains(asked, warnings);
  return make_scenario(std::move(asked), warnings);
}

void check_plausible(const AnchoredStep& step, const Place& place, Warnings& warnings) {
  const Seconds without_compute = time_step(step.plan, {.compute = 0}).total();
  if (without_compute >= step.step_time) {
    throw InputError{place,
                     fmt::format("the anchor's step takes {:.3g} s, but its communication alone would take {:.3g} s "
                                 "on this cluster; check its step_time and batch, the layout and the network",
                                 step.step_time.value(), without_compute.value())};
  }
  if (!step.plan.efficiency) return;
  const double efficiency = *step.plan.efficiency / step.fitted().compute;
  if (efficiency > 1 || efficiency < least_plausible_compute_efficiency) {
    warnings.add(place,
                 fmt::format("the anchor means that a GPU computes at {} of its peak, which is implausible; check its "
                             "step_time, gpus and global_batch, and the precision",
                             percent(efficiency)));
  } else if (step.is_far_slower_than_usual()) {
    warnings.add(
        place,
        fmt::format(
            "the anchor means that a GPU computes at {} of its peak, where {} is usual. Check its step_time, gpus and "
            "global_batch. If they are right, something else holds that job up, and all designs inherit it",
            percent(efficiency), percent(*step.plan.efficiency)));
  }
}

bool has_other_network(const Scenario& scenario, const Cluster& measured) {
  const auto design = [](const Cluster& cluster) {
    Hardware hardware = hardware_of(cluster);
    hardware.erase("gpu");
    hardware.erase("nvlink_domain");
    if (cluster.network)
      hardware["fabric"] = cluster.network->fabric->description() + (cluster.network->hashing ? " ecmp" : "");
    return hardware;
  };
  return design(scenario.cluster()) != design(measured) || !scenario.faults().empty() || !scenario.others.empty();
}

bool has_other_layout(const Workload& workload, const Workload& measured) {
  const auto* given = std::get_if<Training>(&workload.job);
  const auto* anchored = std::get_if<Training>(&measured.job);
  if (given == nullptr || anchored == nullptr) return false;
  Training training = *given;
  training.batch = anchored->batch;
  return training != *anchored;
}

}  // namespace

std::optional<AnchoredStep> model_anchor(Workload workload, ScenarioDescription asked,
                                         const std::optional<Calibration>& calibration, Warnings& warnings) {
  if (!workload.anchor) return std::nullopt;
  const Anchor anchor = *workload.anchor;
  if (auto* training = std::get_if<Training>(&workload.job); training != nullptr && anchor.global_batch)
    training->batch = {*anchor.global_batch};
  workload.place = anchor.place;
  const Scenario scenario = anchor_scenario(std::move(asked), anchor, warnings);
  AnchoredStep step{workload, scenario.cluster(), plan_step(workload, scenario), anchor.step_time};
  CallTimes{scenario, calibration}.fill_in(step.plan, warnings);
  check_plausible(step, anchor.place, warnings);
  return step;
}

Extrapolation extrapolation_of(const Scenario& scenario, const Workload& workload, const StepPlan& plan,
                               const AnchoredStep* anchor) {
  const TrainingParameters& ids = catalog().training;
  const Parameters& parameters = scenario.parameters;
  if (anchor == nullptr) {
    // A compute time that is given is taken as measured.
    const auto* training = std::get_if<Training>(&workload.job);
    if (training == nullptr) return {{"no anchor"}, parameters[ids.anchored_error]};
    return {{"no anchor"},
            parameters[training->model.experts > 1 ? ids.unanchored_experts_error : ids.unanchored_error]};
  }
  Extrapolation found;
  const auto note = [&](bool differs, const char* kind) {
    if (differs) found.kinds.emplace_back(kind);
    return differs ? parameters[ids.other_layout_error] : 0;
  };
  const double load = plan.tokens.value_or(plan.gpus) / plan.gpus /
                      (anchor->plan.tokens.value_or(anchor->plan.gpus) / anchor->plan.gpus);
  note(plan.gpus != anchor->plan.gpus, "size");
  note(plan.gpus == anchor->plan.gpus && load != 1, "batch");
  note(has_other_network(scenario, anchor->cluster), "network");
  const double gpu = note(scenario.cluster().host.name != anchor->cluster.host.name, "GPU");
  const double layout = note(has_other_layout(workload, anchor->workload), "layout");
  const double scale = parameters[ids.anchored_error] +
                       parameters[ids.error_per_doubling] * std::abs(std::log2(1.0 * plan.gpus / anchor->plan.gpus));
  found.error =
      std::hypot(scale, parameters[ids.error_per_doubling_of_load] * std::log2(load), std::hypot(gpu, layout));
  return found;
}

}  // namespace ringside
