#pragma once

#include <map>
#include <memory>

#include "capacity/step_plan.hpp"
#include "model/predictor.hpp"

namespace ringside {

/// A scenario's cluster under another [job] table, with the model of that job.
class PlacedModel {
 public:
  PlacedModel(const Scenario& scenario, Setting job, const std::optional<Calibration>& calibration, Warnings& warnings);
  PlacedModel(const PlacedModel&) = delete;
  PlacedModel& operator=(const PlacedModel&) = delete;
  ~PlacedModel() = default;

  [[nodiscard]] const Job& job() const { return scenario_.job; }
  /// Under hashed routing, the time is that of the median seed.
  [[nodiscard]] CallTime time_of(Collective collective, Bytes size);

 private:
  Scenario scenario_;
  JobModel model_;
  Warnings& warnings_;
  std::map<Collective, Predictor> predictors_;
};

/// Times calls on the groups of a scenario's job, and keeps each group's model. The arguments must outlive it.
class CallTimes {
 public:
  CallTimes(const Scenario& scenario, const std::optional<Calibration>& calibration, Warnings& warnings)
      : scenario_{scenario}, calibration_{calibration}, warnings_{warnings} {}

  void fill_in(StepPlan& plan);

 private:
  [[nodiscard]] Setting job_for(RankGroup group, bool sends) const;

  const Scenario& scenario_;
  const std::optional<Calibration>& calibration_;
  Warnings& warnings_;
  std::map<std::pair<RankGroup, bool>, std::unique_ptr<PlacedModel>> models_;
};

/// The scenario's [job] table, or an empty one, on so many nodes.
[[nodiscard]] Setting job_on(const Scenario& scenario, int nodes);

}  // namespace ringside
