#include "calibrate/fit.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

constexpr double difference_step = 1e-5;
constexpr double first_damping = 1e-2;
constexpr double damping_growth = 4;
constexpr double most_damping = 1e6;
/// A limit that is slack at first may bind later, so each curve's dependencies are looked up afresh this often.
constexpr int iterations_between_probes = 6;

double residual(const Sample& sample, const Parameters& parameters) {
  return std::log(sample.predict(parameters) / sample.measured);
}

/// Works on the logarithms of the free parameters.
class Problem {
 public:
  Problem(std::span<const ParameterSpec> registry, std::span<const Curve> curves, double scale)
      : registry_{registry}, curves_{curves}, scale_{scale}, active_(curves.size()) {
    for (std::size_t index = 0; index < registry.size(); ++index) {
      if (registry[index].spread > 0) free_.push_back(index);
    }
  }

  [[nodiscard]] Parameters at_priors(Parameters parameters) const {
    for (const std::size_t index : free_) parameters.set(index, registry_[index].prior);
    return parameters;
  }

  [[nodiscard]] double cost(const Parameters& parameters) const {
    double total = 0;
    for (const std::size_t index : free_) total += std::pow(departure(parameters, index) / registry_[index].spread, 2);
    for (const Curve& curve : curves_) {
      for (const Sample& sample : curve)
        total += sample.weight * std::log1p(std::pow(residual(sample, parameters) / scale_, 2));
    }
    return total;
  }

  /// Forms the normal equations, with the loss turned into weights.
  void linearise(const Parameters& parameters, bool probe) {
    const auto count = std::ssize(free_);
    curvature_.setZero(count, count);
    gradient_.setZero(count);
    for (Eigen::Index column = 0; column < count; ++column) {
      const double precision = std::pow(registry_[free_[column]].spread, -2);
      curvature_(column, column) = precision;
      gradient_(column) = precision * departure(parameters, free_[column]);
    }
    for (std::size_t curve = 0; curve < curves_.size(); ++curve) add_curve(curve, parameters, probe);
  }

  [[nodiscard]] Parameters stepped(Parameters parameters, double damping) const {
    Eigen::MatrixXd damped = curvature_;
    damped.diagonal() *= 1 + damping;
    const Eigen::VectorXd step = damped.ldlt().solve(-gradient_);
    for (Eigen::Index column = 0; column < step.size(); ++column) {
      const ParameterSpec& spec = registry_[free_[column]];
      parameters.set(free_[column],
                     std::clamp(parameters.at(free_[column]) * std::exp(step(column)), spec.least, spec.most));
    }
    return parameters;
  }

 private:
  [[nodiscard]] double departure(const Parameters& parameters, std::size_t index) const {
    return std::log(parameters.at(index) / registry_[index].prior);
  }

  void add_curve(std::size_t index, Parameters parameters, bool probe) {
    const Curve& curve = curves_[index];
    std::vector<double> residuals;
    residuals.reserve(curve.size());
    for (const Sample& sample : curve) residuals.push_back(residual(sample, parameters));

    std::vector<Eigen::Index> columns;
    std::vector<std::vector<double>> slopes;
    for (Eigen::Index column = 0; column < std::ssize(free_); ++column) {
      if (!probe && !std::ranges::binary_search(active_[index], column)) continue;
      const double value = parameters.at(free_[column]);
      parameters.set(free_[column], value * std::exp(difference_step));
      std::vector<double> slope(curve.size());
      for (std::size_t row = 0; row < curve.size(); ++row)
        slope[row] = (residual(curve[row], parameters) - residuals[row]) / difference_step;
      parameters.set(free_[column], value);
      if (std::ranges::count(slope, 0.0) == std::ssize(slope)) continue;
      columns.push_back(column);
      slopes.push_back(std::move(slope));
    }
    for (std::size_t row = 0; row < curve.size(); ++row) {
      const double weight = curve[row].weight / (scale_ * scale_ + residuals[row] * residuals[row]);
      for (std::size_t a = 0; a < columns.size(); ++a) {
        gradient_(columns[a]) += weight * slopes[a][row] * residuals[row];
        for (std::size_t b = 0; b < columns.size(); ++b)
          curvature_(columns[a], columns[b]) += weight * slopes[a][row] * slopes[b][row];
      }
    }
    active_[index] = std::move(columns);
  }

  std::span<const ParameterSpec> registry_;
  std::span<const Curve> curves_;
  double scale_;
  std::vector<std::size_t> free_;
  std::vector<std::vector<Eigen::Index>> active_;
  Eigen::MatrixXd curvature_;
  Eigen::VectorXd gradient_;
};

}  // namespace

Parameters fit_parameters(Parameters start, std::span<const Curve> curves, const FitOptions& options) {
  Problem problem{start.registry(), curves, options.outlier_scale};
  Parameters best = problem.at_priors(std::move(start));
  double lowest = problem.cost(best);
  double damping = first_damping;
  for (int iteration = 0; iteration < options.most_iterations; ++iteration) {
    problem.linearise(best, iteration % iterations_between_probes == 0);
    const double before = lowest;
    while (lowest == before && damping < most_damping) {
      Parameters trial = problem.stepped(best, damping);
      const double cost = problem.cost(trial);
      damping *= cost < lowest ? 1 / damping_growth : damping_growth;
      if (cost >= lowest) continue;
      best = std::move(trial);
      lowest = cost;
    }
    if (before - lowest <= options.tolerance * before) break;
  }
  return best;
}

}  // namespace ringside
