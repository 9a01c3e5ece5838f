#pragma once

// Groups measured runs by job, with the median time at each size, as the input of a fit.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "calibrate/fit.hpp"
#include "measure/observation.hpp"
#include "model/predictor.hpp"

namespace ringside {

/// The launches of one job at one size.
struct MeasuredSize {
  Bytes size;
  std::vector<Seconds> times;
  Seconds time;   ///< their median
  Option option;  ///< from the log, or else as the library would choose
};

/// All good measurements of one job, beside its model.
struct JobMeasurements {
  JobMeasurements(ScenarioDescription asked, Warnings& warnings);

  /// "all_reduce, 8 ranks on 2 nodes".
  [[nodiscard]] std::string name() const;
  /// The points in order, each with its algorithm held fixed, split where that or the protocol changes.
  [[nodiscard]] std::vector<Curve> curves();

  JobModel model;
  const Scenario& scenario = model.scenario();
  Collective collective;
  Predictor& predictor;
  int runs = 0;
  std::vector<MeasuredSize> points;  ///< by rising size
};

struct LeftOut {
  std::string run;
  std::string reason;
};

struct Measurements {
  std::vector<std::unique_ptr<JobMeasurements>> series;
  std::vector<LeftOut> left_out;
  std::vector<std::string> slow_runs;  ///< those of them that were far slower than their repeats, with their hosts
};

/// Matches each run to the scenario's cluster, and groups the runs by job. The scenario's [job], or else `assumed`,
/// gives the NCCL release and the settings of runs that record none. A run that is damaged, or that the model cannot
/// describe, is left out with the reason.
[[nodiscard]] Measurements group_runs_by_job(const Scenario& scenario, std::span<const Observation> runs,
                                             const AssumedSoftware& assumed, Warnings& warnings);

[[nodiscard]] std::vector<std::vector<Curve>> curves_of(std::span<const std::unique_ptr<JobMeasurements>> all);
/// Those of the scenario's [parameters] table, which a fit leaves alone.
[[nodiscard]] std::vector<std::size_t> pinned_parameters(const Scenario& scenario);

}  // namespace ringside
