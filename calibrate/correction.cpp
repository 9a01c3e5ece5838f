#include "calibrate/correction.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "calibrate/fit_settings.hpp"
#include "core/statistics.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

/// Launch-to-launch noise, from successive differences: deviations from the median of a few launches understate it.
double repeat_noise(const JobMeasurements& series) {
  std::vector<double> differences;
  for (const MeasuredSize& point : series.points) {
    for (std::size_t launch = 1; launch < point.times.size(); ++launch) {
      differences.push_back(std::log(point.times[launch] / point.times[launch - 1]) / std::numbers::sqrt2);
    }
  }
  return differences.empty() ? 0 : robust_deviation(std::move(differences));
}

/// Interference only slows a launch. So a slow spike counts as far as most launches show it, and in a lone launch not
/// at all.
std::vector<double> without_chance_spikes(const JobMeasurements& series, const std::vector<double>& residuals,
                                          double scatter) {
  std::vector<double> kept = residuals;
  for (std::size_t index = 0; index < residuals.size() && residuals.size() > 2; ++index) {
    const std::size_t before = index == 0 ? 1 : index - 1;
    const std::size_t after = index + 1 == residuals.size() ? index - 1 : index + 1;
    const MeasuredSize& point = series.points[index];
    if (residuals[index] < std::max({residuals[before], residuals[after], 0.0}) + correction_spike_deviations * scatter)
      continue;
    const double usual = (residuals[before] + residuals[after]) / 2;
    if (point.times.size() == 1) kept[index] = usual;
    if (point.times.size() == 2)
      kept[index] = std::max(usual, residuals[index] + std::log(std::ranges::min(point.times) / point.time));
  }
  return kept;
}

}  // namespace

MeasuredJob measured_job_of(JobMeasurements& series, const Parameters& fitted, std::span<const SampleErrors> errors,
                            double scatter) {
  MeasuredJob job{.key = key_of(series.model, series.collective), .noise = repeat_noise(series)};
  // A prediction makes its own choice of algorithm, which need not be the log's.
  std::vector<double> residuals;
  for (const MeasuredSize& point : series.points) {
    residuals.push_back(std::log(point.time / series.predictor.predict(point.size, fitted).time()));
    const std::string option = option_name(point.option, job.key.backend);
    if (std::ranges::count(job.options, option) == 0) job.options.push_back(option);
  }
  const std::vector<double> correction = without_chance_spikes(series, residuals, scatter);

  for (std::size_t first = 0, last = 0; first < residuals.size(); first = last) {
    std::vector<double> magnitudes;
    for (;
         last < residuals.size() && series.points[last].size < series.points[first].size * least_correction_size_ratio;
         ++last) {
      magnitudes.push_back(std::abs(residuals[last] + errors[last].without_sample - errors[last].fitted));
    }
    job.sizes.push_back(series.points[(first + last) / 2].size);
    job.errors.push_back(median(std::move(magnitudes)));
    job.correction.push_back(median({correction.begin() + static_cast<std::ptrdiff_t>(first),
                                     correction.begin() + static_cast<std::ptrdiff_t>(last)}));
  }
  return job;
}

}  // namespace ringside
