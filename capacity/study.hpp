#pragma once

// Predicts a workload's step time and cost on every design that `--vary` spans.

#include "capacity/anchor.hpp"
#include "capacity/equal_terms.hpp"
#include "capacity/variation.hpp"

namespace ringside {

/// Empty for the scenario as it was written.
struct DesignChoice {
  Choices choices;
  VariationFilter counts;    ///< the variations that apply; all, if it is empty
  bool is_measured = false;  ///< it stands for the anchor, which ran on the hardware of the scenario that gives it
};

/// Describes each design when it is needed, since a study may have thousands. Threads share it.
class DesignSource {
 public:
  virtual ~DesignSource() = default;

  [[nodiscard]] virtual ScenarioDescription scenario(const DesignChoice& design, Warnings& warnings) const = 0;
  [[nodiscard]] virtual Workload workload(const DesignChoice& design, Warnings& warnings) const = 0;
  [[nodiscard]] virtual Prices prices(const DesignChoice& design) const = 0;
  [[nodiscard]] virtual bool has_anchor(const DesignChoice& design) const = 0;
};

struct StudyRequest {
  std::shared_ptr<const DesignSource> source;
  std::vector<Variation> variations;
  std::optional<Calibration> calibration;
  int threads = 1;
  AssumedSoftware software;  ///< the calibration's, which all designs take
  std::optional<EqualTerms> equal;
  bool searches_layouts = false;

  /// With that software.
  [[nodiscard]] ScenarioDescription scenario(const DesignChoice& design, Warnings& warnings) const;
};

/// A workload on one design.
struct Forecast {
  Workload workload;
  StepPlan plan;
  std::optional<std::size_t> anchor;  ///< among the study's
  StepTime step;
  Seconds low;  ///< with `high`, a 90% range
  Seconds high;
  std::vector<std::string> extrapolation;
  /// The share of a step that goes to compute, over that in the anchor if there is one.
  double efficiency = 1;
  Goodput goodput;

  /// Tokens a second; where they are not known, steps a second times GPUs.
  [[nodiscard]] double speed(Seconds step_time) const { return plan.tokens.value_or(plan.gpus) / step_time.value(); }
  [[nodiscard]] double speed() const { return speed(step.total()); }
  /// Less what failures and checkpoints take.
  [[nodiscard]] double useful_speed(Seconds step_time) const { return speed(step_time) * goodput.share; }
  [[nodiscard]] std::optional<double> days(Seconds step_time) const;
  /// Inference has one only where the user gives its compute time on this GPU.
  [[nodiscard]] bool has_step_time() const { return plan.compute > Seconds{}; }
  [[nodiscard]] bool fits_memory() const { return !plan.memory || plan.memory->fits(); }
};

struct Design {
  Choices choices;
  std::optional<Cluster> cluster;   ///< without its fabric; empty where it cannot be built
  std::optional<int> whole_domain;  ///< its NVLink domains' GPUs, where the job uses only the cluster's share of each
  Bill bill;
  std::optional<Forecast> forecast;
  std::string infeasible_reason;  ///< why there is no forecast

  /// Over its lifetime, all of which it spends on this job.
  [[nodiscard]] std::optional<Money> cost_of_million_tokens(Seconds step_time) const;
};

struct Study {
  std::vector<Variation> variations;
  std::vector<AnchoredStep> anchors;  ///< more than one only where a key of the anchor or the model's parameters vary
  std::vector<Design> designs;
  std::optional<EqualTerms> equal;  ///< with its amount
  bool searched_layouts = false;
  StudyRequest request;
};

struct DesignScenario {
  Scenario scenario;
  std::optional<int> whole_domain;  ///< as in a Design
};

/// The cluster of a design, sized to the study's equal terms, with the workload's job on it.
[[nodiscard]] DesignScenario scenario_of(const Study& study, const Choices& choices, Warnings& warnings);

/// Predicts the scenario's workload under every combination of values. The result does not depend on the threads.
[[nodiscard]] Study study_workload(StudyRequest request, Warnings& warnings);

/// Makes designs comparable under a calibration: all take its software, and none the correction that only one has.
void make_designs_comparable(StudyRequest& request, ScenarioDescription as_written, Warnings& warnings);

/// Runs tasks side by side, and gathers their warnings in order.
void run_with_warnings(std::size_t count, int threads, Warnings& warnings,
                       const std::function<void(std::size_t, Warnings&)>& task);

}  // namespace ringside
