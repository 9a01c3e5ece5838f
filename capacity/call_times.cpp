#include "capacity/call_times.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/calibration/use.hpp"

namespace ringside {
namespace {

Scenario calibrated(Scenario scenario, const std::optional<Calibration>& calibration, Warnings& warnings) {
  if (calibration) apply_calibration(scenario, *calibration, warnings);
  return scenario;
}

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

void assign_count(Setting& table, std::string_view key, int count) {
  table.assign(key, text_setting(std::to_string(count), table.place));
}

}  // namespace

Setting job_on(const Scenario& scenario, int nodes) {
  const Setting* given = scenario.find("job");
  Setting job = given != nullptr ? *given : Setting{.path = "job", .place = scenario.place_of("cluster")};
  assign_count(job, "nodes", nodes);
  return job;
}

PlacedModel::PlacedModel(const Scenario& scenario, Setting job, const std::optional<Calibration>& calibration,
                         Warnings& warnings)
    : scenario_{calibrated(with_job(scenario, std::move(job), warnings), calibration, warnings)},
      model_{scenario_},
      warnings_{warnings} {}

CallTime PlacedModel::time_of(Collective collective, Bytes size) {
  Predictor& predictor = predictors_.try_emplace(collective, model_, collective, warnings_).first->second;
  const Prediction prediction = predictor.predict(Bytes{std::ceil(size.value())}, scenario_.parameters);
  const Timing& timing = prediction.timing;
  const bool by_link = timing.bottleneck == Bottleneck::link && timing.busiest;
  return {.time = prediction.seeds ? prediction.seeds->median : prediction.time(),
          .low = prediction.low,
          .high = prediction.high,
          .crosses_network = model_.reach() == Reach::network,
          .algorithm = std::string{prediction.algorithm ? algorithm_names[*prediction.algorithm] : "none"},
          .limit = by_link ? scenario_.topology.link_name(timing.busiest->link)
                           : std::string{bottleneck_names[timing.bottleneck]}};
}

Setting CallTimes::job_for(RankGroup group, bool sends) const {
  const Job& whole = scenario_.job;
  const int span = std::max(1, group.size * group.stride / whole.ranks_per_node);
  // Healthy nodes are alike, so one can stand for all.
  const bool one_will_do = span == 1 && scenario_.faults.empty() && scenario_.others.empty();
  Setting job = job_on(scenario_, one_will_do ? 1 : whole.nodes / span * span);
  assign_count(job, "group_size", group.size);
  assign_count(job, "group_stride", group.stride);
  if (sends) {
    job.erase("algorithm");
    job.erase("protocol");
  }
  return job;
}

void CallTimes::fill_in(StepPlan& plan) {
  for (StepCall& call : plan.calls) {
    const RankGroup group = tiling(call.group, scenario_.job);
    const bool sends = is_point_to_point(call.collective);
    std::unique_ptr<PlacedModel>& model = models_[{group, sends}];
    if (model == nullptr)
      model = std::make_unique<PlacedModel>(scenario_, job_for(group, sends), calibration_, warnings_);
    call.each = model->time_of(call.collective, call.size);
    call.each.on_like_groups = group != call.group;
  }
}

}  // namespace ringside
