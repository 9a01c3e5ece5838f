#pragma once

// Times the calls of a training step on the groups of ranks that make them.

#include <map>
#include <memory>

#include "capacity/step_plan.hpp"
#include "model/predictor.hpp"

namespace ringside {

/// The scenario's job on so many nodes.
[[nodiscard]] JobDescription job_on(const Scenario& scenario, int nodes);
/// As `with_job`, under the calibration if there is one.
[[nodiscard]] Scenario calibrated_job(const Scenario& scenario, JobDescription job,
                                      const std::optional<Calibration>& calibration, Warnings& warnings);

/// Under hashed routing, the time is that of the median seed.
[[nodiscard]] CallTime call_time_of(const JobModel& model, const Prediction& prediction);
[[nodiscard]] CallTime time_call(const JobModel& model, Collective collective, Bytes size, Warnings& warnings);

/// Keeps the model of each group, for the next step that has it.
class CallTimes {
 public:
  /// Healthy nodes are alike, so one stands for all in a call inside a node, unless it is to run `on_all_nodes`.
  CallTimes(Scenario scenario, std::optional<Calibration> calibration, bool on_all_nodes = false)
      : scenario_{std::move(scenario)}, calibration_{std::move(calibration)}, on_all_nodes_{on_all_nodes} {}

  [[nodiscard]] const JobModel& model_of(const StepCall& call, bool is_scattered, Warnings& warnings);

  void fill_in(StepPlan& plan, Warnings& warnings);
  /// Where that could matter: the job has no place of its own, and the fabric has leaves.
  void add_scattered(StepPlan& plan, Warnings& warnings);

 private:
  /// Calls that agree in these share a model.
  struct Kind {
    RankGroup group;
    bool sends = false;
    KernelLibrary library = KernelLibrary::nccl;
    std::optional<ExpertLayer> experts;
    bool is_scattered = false;

    auto operator<=>(const Kind&) const = default;
  };

  [[nodiscard]] JobDescription job_for(const Kind& kind) const;
  [[nodiscard]] CallTime time_of(const StepCall& call, bool is_scattered, Warnings& warnings);

  Scenario scenario_;
  std::optional<Calibration> calibration_;
  bool on_all_nodes_;
  std::map<Kind, std::unique_ptr<const JobModel>> models_;
};

}  // namespace ringside
