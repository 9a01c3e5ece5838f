#include "calibrate/problem.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "calibrate/fit_settings.hpp"
#include "core/interruption.hpp"

namespace ringside {
namespace {

/// Whether a curve's first or last time depends on any of these parameters. `probe` is scratch, and ends as `start`.
bool depends_on(const Curve& curve, std::span<const FitPrior> priors, const Parameters& start, Parameters& probe,
                std::pair<Seconds, Seconds> ends) {
  bool depends = false;
  for (const double factor : {dependency_probe_factor, 1 / dependency_probe_factor}) {
    for (const FitPrior& prior : priors) probe.set(prior.index, start.at(prior.index) * factor);
    depends = depends || curve.back().predict(probe) != ends.second || curve.front().predict(probe) != ends.first;
  }
  for (const FitPrior& prior : priors) probe.set(prior.index, start.at(prior.index));
  return depends;
}

std::pair<double, double> bounds_of(const FitPrior& prior, const Parameters& parameters) {
  const ParameterSpec& spec = parameters.registry()[prior.index];
  return {std::max(spec.least, prior.centre / prior.most_factor),
          std::min(spec.most, prior.centre * prior.most_factor)};
}

double z_score(const FitPrior& prior, const Parameters& parameters) {
  return std::log(parameters.at(prior.index) / prior.centre) / prior.spread;
}

double prior_cost(const FitPrior& prior, double z) {
  const double degrees = prior.degrees_of_freedom;
  return std::isinf(degrees) ? z * z : degrees * std::log1p(z * z / degrees);
}

}  // namespace

double residual(const Sample& sample, const Parameters& parameters) {
  return std::log(sample.predict(parameters) / sample.measured);
}

void CurveJacobian::add_to(Eigen::MatrixXd& hessian, Eigen::VectorXd& gradient, double sign) const {
  for (Eigen::Index a = 0; a < jacobian.cols(); ++a) {
    const Eigen::VectorXd weighted = sign * weights.cwiseProduct(jacobian.col(a));
    gradient(columns[a]) += weighted.dot(residuals);
    for (Eigen::Index b = 0; b < jacobian.cols(); ++b) hessian(columns[a], columns[b]) += weighted.dot(jacobian.col(b));
  }
}

Problem::Problem(std::span<const Curve> curves, std::span<const FitPrior> priors, const Parameters& start)
    : curves_{curves}, priors_{priors.begin(), priors.end()}, columns_(curves.size()) {
  Parameters probe = start;
  std::vector<bool> used(priors.size());
  for (std::size_t curve = 0; curve < curves.size(); ++curve) {
    if (curves[curve].empty()) continue;
    const std::pair ends{curves[curve].front().predict(start), curves[curve].back().predict(start)};
    // Most parameters belong to other hardware, so all that are still unused are first probed together.
    std::vector<FitPrior> unused;
    for (std::size_t column = 0; column < priors.size(); ++column) {
      if (!used[column]) unused.push_back(priors[column]);
    }
    const bool has_new = depends_on(curves[curve], unused, start, probe, ends);
    for (Eigen::Index column = 0; column < std::ssize(priors); ++column) {
      if ((!has_new && !used[column]) || !depends_on(curves[curve], priors.subspan(column, 1), start, probe, ends))
        continue;
      columns_[curve].push_back(column);
      used[column] = true;
    }
  }
  *this = restricted_to(used);
}

Problem Problem::restricted_to(const std::vector<bool>& kept) const {
  Problem smaller;
  smaller.curves_ = curves_;
  std::vector<Eigen::Index> new_column;
  for (std::size_t column = 0; column < priors_.size(); ++column) {
    new_column.push_back(std::ssize(smaller.priors_));
    if (kept[column]) smaller.priors_.push_back(priors_[column]);
  }
  for (const auto& columns : columns_) {
    auto& remaining = smaller.columns_.emplace_back();
    for (const Eigen::Index column : columns) {
      if (kept[column]) remaining.push_back(new_column[column]);
    }
  }
  return smaller;
}

Problem Problem::with_curves(std::span<const Curve> curves) const {
  Problem other = *this;
  other.curves_ = curves;
  return other;
}

Problem Problem::with_wide_priors() const {
  Problem looser = *this;
  for (FitPrior& prior : looser.priors_) prior = {prior.index, prior.centre, 1};
  return looser;
}

double Problem::cost(const Parameters& parameters, Loss loss) const {
  double total = 0;
  for (const FitPrior& prior : priors_) total += prior_cost(prior, z_score(prior, parameters));
  for (const Curve& curve : curves_) {
    for (const Sample& sample : curve) {
      total += loss.weight * sample.weight * std::log1p(std::pow(residual(sample, parameters) / loss.scale, 2));
    }
  }
  return total;
}

CurveJacobian Problem::jacobian_of(std::size_t curve, Parameters& parameters, Loss loss) const {
  const Curve& samples = curves_[curve];
  const auto rows = std::ssize(samples);
  const std::vector<Eigen::Index>& columns = columns_[curve];
  CurveJacobian local{columns, Eigen::MatrixXd(rows, std::ssize(columns)), Eigen::VectorXd(rows),
                      Eigen::VectorXd(rows)};
  for (Eigen::Index row = 0; row < rows; ++row) {
    local.residuals(row) = residual(samples[row], parameters);
    local.weights(row) =
        loss.weight * samples[row].weight / (std::pow(loss.scale, 2) + std::pow(local.residuals(row), 2));
  }
  for (Eigen::Index column = 0; column < std::ssize(columns); ++column) {
    const std::size_t index = priors_[columns[column]].index;
    const double value = parameters.at(index);
    parameters.set(index, value * std::exp(jacobian_difference_step));
    for (Eigen::Index row = 0; row < rows; ++row) {
      local.jacobian(row, column) =
          (residual(samples[row], parameters) - local.residuals(row)) / jacobian_difference_step;
    }
    parameters.set(index, value);
  }
  return local;
}

Linearisation Problem::linearise(const Parameters& parameters, Loss loss) const {
  const auto count = std::ssize(priors_);
  Linearisation here{{}, Eigen::MatrixXd::Zero(count, count), Eigen::VectorXd::Zero(count)};
  for (Eigen::Index column = 0; column < count; ++column) {
    const FitPrior& prior = priors_[column];
    const double z = z_score(prior, parameters);
    const double precision = std::pow(prior.spread, -2) / (1 + z * z / prior.degrees_of_freedom);
    here.hessian(column, column) = precision;
    here.gradient(column) = precision * z * prior.spread;
  }
  Parameters perturbed = parameters;
  for (std::size_t curve = 0; curve < curves_.size(); ++curve) {
    here.curves.emplace_back(jacobian_of(curve, perturbed, loss)).add_to(here.hessian, here.gradient);
  }
  return here;
}

Parameters Problem::stepped(Parameters parameters, const Linearisation& here, double damping) const {
  Eigen::MatrixXd damped = here.hessian;
  damped.diagonal() *= 1 + damping;
  // Freeze each parameter whose bound is active, so that the others' steps do not assume that it moves.
  constexpr double immovable = 1e12;
  for (Eigen::Index column = 0; column < damped.cols(); ++column) {
    const std::size_t index = priors_[column].index;
    const auto [least, most] = bounds_of(priors_[column], parameters);
    if (here.gradient(column) < 0 ? parameters.at(index) >= most : parameters.at(index) <= least)
      damped(column, column) *= immovable;
  }
  const Eigen::VectorXd step = damped.llt().solve(-here.gradient);
  for (Eigen::Index column = 0; column < step.size(); ++column) {
    const std::size_t index = priors_[column].index;
    const auto [least, most] = bounds_of(priors_[column], parameters);
    const double factor = std::exp(std::clamp(step(column), -longest_fit_step, longest_fit_step));
    parameters.set(index, std::clamp(parameters.at(index) * factor, least, most));
  }
  return parameters;
}

Solution Problem::minimise(Parameters start, Loss loss, int most_iterations, double tolerance) const {
  Parameters best = std::move(start);
  double lowest = cost(best, loss);
  double damping = initial_fit_damping;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    stop_if_asked();
    const Linearisation here = linearise(best, loss);
    const double before = lowest;
    while (lowest == before && damping < most_fit_damping) {
      Parameters candidate = stepped(best, here, damping);
      const double candidate_cost = cost(candidate, loss);
      const bool better = candidate_cost < lowest;
      damping *= better ? 1 / fit_damping_factor : fit_damping_factor;
      if (!better) continue;
      best = std::move(candidate);
      lowest = candidate_cost;
    }
    if (lowest == before) return {std::move(best), StopReason::no_better_step};
    if (before - lowest <= tolerance * before) return {std::move(best), StopReason::converged};
  }
  return {std::move(best), StopReason::iteration_limit};
}

}  // namespace ringside
