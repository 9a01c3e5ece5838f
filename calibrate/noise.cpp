#include "calibrate/noise.hpp"

#include <algorithm>
#include <cmath>

#include "calibrate/fit_settings.hpp"
#include "core/statistics.hpp"

namespace ringside {
namespace {

Loss loss_of(const ResidualNoise& noise, double most) {
  const double correlation = std::clamp(noise.correlation, 0.0, most);
  return {noise.scatter * std::sqrt(residual_degrees_of_freedom),
          (residual_degrees_of_freedom + 1) * (1 - correlation) / (1 + correlation)};
}

}  // namespace

Loss ResidualNoise::fitting_loss() const { return loss_of(*this, most_correlation_for_fitting); }

Loss ResidualNoise::uncertainty_loss() const {
  // The reweighted Hessian overstates a Student's t's Fisher information, by (degrees + 3) / (degrees + 1).
  Loss loss = loss_of(*this, most_correlation_for_uncertainty);
  loss.weight *= (residual_degrees_of_freedom + 1) / (residual_degrees_of_freedom + 3);
  return loss;
}

ResidualNoise residual_noise(std::span<const JobCurves> jobs, const Parameters& values) {
  std::vector<std::vector<double>> by_job;
  std::vector<double> all;
  for (const JobCurves& job : jobs) {
    by_job.emplace_back();
    for (const Curve& curve : job) {
      for (const Sample& sample : curve) all.push_back(by_job.back().emplace_back(residual(sample, values)));
    }
  }
  const double scatter =
      std::hypot(robust_deviation(all), least_residual_scatter, single_sample_scatter / std::sqrt(all.size()));
  const auto clipped = [&](double error) {
    return std::clamp(error / scatter, -correlation_clipping_deviations, correlation_clipping_deviations);
  };
  double products = 0;
  double squares = 1;
  for (const std::vector<double>& errors : by_job) {
    for (std::size_t index = 1; index < errors.size(); ++index) {
      products += clipped(errors[index]) * clipped(errors[index - 1]);
      squares += std::pow(clipped(errors[index]), 2);
    }
  }
  return {scatter, products / squares};
}

}  // namespace ringside
