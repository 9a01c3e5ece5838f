#include "calibrate/calibrator.hpp"

#include <fmt/core.h>

#include <cmath>

#include "calibrate/assumptions.hpp"
#include "calibrate/concerns.hpp"
#include "calibrate/correction.hpp"
#include "calibrate/overheads.hpp"
#include "core/statistics.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

[[noreturn]] void refuse_all(const std::vector<LeftOut>& left_out) {
  if (left_out.empty()) throw InputError{{}, "the runs hold only overheads; add a run of a collective"};
  std::vector<std::string> reasons;
  reasons.reserve(left_out.size());
  for (const auto& [run, reason] : left_out) reasons.push_back(fmt::format("{}: {}", run, reason));
  throw InputError{{}, fmt::format("no run can be used for calibration ({})", abridged(reasons))};
}

}  // namespace

CalibrationResult calibrate(const Scenario& scenario, std::span<const Observation> runs,
                            const CalibrationOptions& options, Warnings& warnings) {
  const AssumedSoftware assumed = choose_assumptions(scenario, runs);
  Measurements measurements = group_runs_by_job(scenario, runs, assumed, warnings);
  if (measurements.series.empty()) refuse_all(measurements.left_out);
  const auto candidate_jobs = candidate_jobs_for(scenario, assumed, measurements);
  std::vector<MeasuredParameter> measured = measured_parameters(scenario, runs, warnings);
  Estimation estimation = estimate(scenario.parameters, pinned_parameters(scenario), curves_of(measurements.series),
                                   curves_of(candidate_jobs), measured);

  Calibration calibration{.hardware = hardware_of(scenario.cluster()),
                          .assumed = assumed,
                          .concerns = find_concerns(scenario, runs, measurements, estimation),
                          .estimates = estimation.estimates};
  std::vector<double> errors;
  for (std::size_t index = 0; index < measurements.series.size(); ++index) {
    MeasuredJob& job = calibration.jobs.emplace_back(
        measured_job_of(*measurements.series[index], estimation.values, estimation.errors[index], estimation.scatter));
    if (!options.correction) job.correction.clear();
    for (const SampleErrors& each : estimation.errors[index]) errors.push_back(std::abs(each.without_sample));
  }
  calibration.provenance = {.runs = static_cast<int>(runs.size() - measurements.left_out.size()),
                            .points = static_cast<int>(errors.size()),
                            .cross_validated_error = median(errors)};
  auto next = most_informative_job(candidate_jobs, estimation.gains);
  return {std::move(calibration), std::move(measurements), std::move(estimation), std::move(next), std::move(measured)};
}

}  // namespace ringside
