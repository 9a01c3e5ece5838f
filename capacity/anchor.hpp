#pragma once

// The anchor: one measured training step, which sets the compute time of all designs, and the error of scaling from it.

#include "capacity/plan_settings.hpp"
#include "capacity/step_time.hpp"
#include "capacity/workload.hpp"

namespace ringside {

/// A measured step beside its model, which gives the compute time of all designs.
struct AnchoredStep {
  Workload workload;  ///< with the anchor's batch
  Cluster cluster;
  StepPlan plan;
  Seconds step_time;

  [[nodiscard]] double speed() const { return plan.tokens.value_or(plan.gpus) / step_time.value(); }

  /// Whether its GPUs compute far more slowly than a model's usually do.
  [[nodiscard]] bool is_far_slower_than_usual() const {
    return plan.efficiency && fitted().compute > suspicious_compute_factor;
  }

  /// What counts as a scaling efficiency of 100%.
  [[nodiscard]] double compute_share(const StepFactors& factors = {}) const {
    return time_step(plan, fitted(factors)).compute_share();
  }

  /// The same factors, with the compute scaled so that the modelled step takes as long as the measured one.
  [[nodiscard]] StepFactors fitted(StepFactors factors = {}) const {
    factors.compute *= compute_factor_for(plan, step_time, factors);
    return factors;
  }
};

/// The step is taken to have run on the first nodes of the scenario's cluster, grown if need be, healthy and alone.
/// Nothing where the workload has no anchor.
[[nodiscard]] std::optional<AnchoredStep> model_anchor(Workload workload, ScenarioDescription asked,
                                                       const std::optional<Calibration>& calibration,
                                                       Warnings& warnings);

/// How far a design lies from what was measured.
struct Extrapolation {
  /// "no anchor", or those of "size", "batch", "network", "GPU" and "layout" in which it differs from the anchor.
  std::vector<std::string> kinds;
  double error = 0;  ///< of the compute: the half-width of its 90% range, in log time
};

/// `anchor` may be null.
[[nodiscard]] Extrapolation extrapolation_of(const Scenario& scenario, const Workload& workload, const StepPlan& plan,
                                             const AnchoredStep* anchor);

}  // namespace ringside
