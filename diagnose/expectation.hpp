#pragma once

#include <map>
#include <memory>

#include "calibrate/run_curve.hpp"
#include "calibrate/run_jobs.hpp"
#include "diagnose/causes.hpp"
#include "model/predictor.hpp"

namespace ringside {

/// The model of one job.
class Expectation {
 public:
  /// It shares the graph of `whole` where it can.
  Expectation(Setting root, const Scenario& whole, const std::optional<Calibration>& calibration, Warnings& warnings);
  Expectation(const Expectation&) = delete;
  Expectation& operator=(const Expectation&) = delete;
  ~Expectation() = default;

  [[nodiscard]] const Prediction& at(Bytes size);
  /// What no algorithm can beat: the time of the NICs and GPU links that the scenario states, at their line rates.
  [[nodiscard]] Seconds least_time(Bytes size);
  [[nodiscard]] const JobModel& model() const { return model_; }

 private:
  Scenario scenario_;
  JobModel model_;
  Predictor predictor_;
  std::map<double, Prediction> predictions_;
};

/// The models of the jobs that runs on a scenario's cluster stand for. The scenario, read without the calibration, must
/// outlive it.
class Expectations {
 public:
  Expectations(const Scenario& scenario, std::optional<Calibration> calibration, Warnings& warnings);

  /// These throw an InputError, without a place, that says why a trial cannot be set against the model.
  [[nodiscard]] JobSpec describe(const RunCurve& curve) const;
  [[nodiscard]] Expectation& of(const JobSpec& spec);

  /// Tells a symptom what each fault would do to the job at this size, and what the scenario knows of the job.
  void inform(Symptom& symptom, const JobSpec& spec, Bytes size);
  /// The same for a trial. It tells nothing where the scenario cannot describe that.
  void inform(Symptom& symptom, const RunCurve& curve, Bytes size);

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  [[nodiscard]] const std::optional<Calibration>& calibration() const { return calibration_; }

 private:
  [[nodiscard]] std::vector<WhatIf> what_ifs(const JobSpec& spec, Bytes size);

  const Scenario& scenario_;
  std::optional<Calibration> calibration_;
  Warnings& warnings_;
  RunJobs jobs_;
  std::map<JobSpec, std::unique_ptr<Expectation>> models_;
  std::map<std::pair<JobSpec, double>, std::vector<WhatIf>> what_ifs_;
};

}  // namespace ringside
