#pragma once

// What the model expects of each measured job, and what common faults would do to it.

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
  Expectation(Scenario scenario, Warnings& warnings);

  [[nodiscard]] const Prediction& at(Bytes size);
  /// What no algorithm can beat: the time of the NICs and GPU links that the scenario states, at their line rates.
  [[nodiscard]] Seconds least_time(Bytes size);
  [[nodiscard]] const JobModel& model() const { return model_; }

 private:
  JobModel model_;
  Predictor& predictor_;
  std::map<double, Prediction> predictions_;
};

/// The models of the jobs that runs on a scenario's cluster stand for.
class Expectations {
 public:
  /// The scenario is one without the calibration.
  Expectations(Scenario scenario, std::optional<Calibration> calibration);

  /// These throw an InputError, without a place, that says why a curve cannot be set against the model.
  [[nodiscard]] RunJob describe(const RunCurve& curve) { return jobs_.describe(curve, warnings_); }
  [[nodiscard]] Expectation& of(const RunJob& spec);

  /// Adds to a symptom the modelled slowdown of each fault at this size, and what the scenario knows of the job.
  void add_model_evidence(Symptom& symptom, const RunJob& spec, Bytes size);
  /// The same for a curve. It only warns where the scenario cannot describe that.
  void add_model_evidence(Symptom& symptom, const RunCurve& curve, Bytes size);

  [[nodiscard]] const Scenario& scenario() const { return jobs_.scenario(); }
  [[nodiscard]] const std::optional<Calibration>& calibration() const { return calibration_; }
  /// About the jobs so far.
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }

 private:
  [[nodiscard]] std::vector<WhatIf> what_ifs(const RunJob& spec, Bytes size);

  std::optional<Calibration> calibration_;
  Warnings warnings_;
  RunJobs jobs_;
  std::map<RunJob, std::unique_ptr<Expectation>> models_;
  std::map<std::pair<RunJob, double>, std::vector<WhatIf>> what_ifs_;
};

}  // namespace ringside
