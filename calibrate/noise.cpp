#include "calibrate/noise.hpp"

#include <algorithm>
#include <cmath>

#include "core/statistics.hpp"

namespace ringside {
namespace {

// Chosen by the scores of docs/accuracy.md, which change little within a factor of two of these.
/// Of the Student's t that errors are taken to follow: tails nearly as heavy as Cauchy's.
constexpr double error_degrees = 1.5;
/// No time is known better than this.
constexpr double least_scatter = 0.015;
/// A fit can meet a few samples exactly, which says nothing of their noise. One alone is taken to have this much.
constexpr double lone_scatter = 0.12;
constexpr double most_correlation_in_fit = 0.3;
constexpr double most_correlation = 0.9;
/// In standard deviations, so that outliers do not decide the correlation.
constexpr double largest_error_heeded = 2;

Loss loss_of(const ResidualNoise& noise, double most) {
  const double correlation = std::clamp(noise.correlation, 0.0, most);
  return {noise.scatter * std::sqrt(error_degrees), (error_degrees + 1) * (1 - correlation) / (1 + correlation)};
}

}  // namespace

Loss ResidualNoise::fitting_loss() const { return loss_of(*this, most_correlation_in_fit); }

Loss ResidualNoise::uncertainty_loss() const {
  // A t's weights overstate what its samples tell, by the ratio of their mean to its Fisher information.
  Loss loss = loss_of(*this, most_correlation);
  loss.weight *= (error_degrees + 1) / (error_degrees + 3);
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
  const double scatter = std::hypot(robust_deviation(all), least_scatter, lone_scatter / std::sqrt(all.size()));
  const auto clipped = [&](double error) {
    return std::clamp(error / scatter, -largest_error_heeded, largest_error_heeded);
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
