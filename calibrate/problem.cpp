#include "calibrate/problem.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace ringside {
namespace {

constexpr double difference_step = 1e-5;
constexpr double first_damping = 1e-3;
constexpr double damping_growth = 5;
constexpr double most_damping = 1e4;
/// In the logarithm; the slopes say little about anything farther away.
constexpr double longest_step = 1;
/// A limit that is slack now may bind later, so dependencies are probed this far away.
constexpr double probe_factor = 100;

/// Whether the ends of a curve move when some parameters do. Restores them.
bool depends_on(const Curve& curve, std::span<const Belief> beliefs, const Parameters& start, Parameters& probe,
                std::pair<Seconds, Seconds> ends) {
  bool depends = false;
  for (const double factor : {probe_factor, 1 / probe_factor}) {
    for (const Belief& belief : beliefs) probe.set(belief.index, start.at(belief.index) * factor);
    depends = depends || curve.back().predict(probe) != ends.second || curve.front().predict(probe) != ends.first;
  }
  for (const Belief& belief : beliefs) probe.set(belief.index, start.at(belief.index));
  return depends;
}

std::pair<double, double> bounds_of(const Belief& belief, const Parameters& parameters) {
  const ParameterSpec& spec = parameters.registry()[belief.index];
  return {std::max(spec.least, belief.centre / belief.reach), std::min(spec.most, belief.centre * belief.reach)};
}

double z_score(const Belief& belief, const Parameters& parameters) {
  return std::log(parameters.at(belief.index) / belief.centre) / belief.spread;
}

double prior_cost(const Belief& belief, double z) {
  const double degrees = belief.degrees_of_freedom;
  return std::isinf(degrees) ? z * z : degrees * std::log1p(z * z / degrees);
}

}  // namespace

double residual(const Sample& sample, const Parameters& parameters) {
  return std::log(sample.predict(parameters) / sample.measured);
}

void CurveSlopes::add_to(Eigen::MatrixXd& curvature, Eigen::VectorXd& gradient, double sign) const {
  for (Eigen::Index a = 0; a < slopes.cols(); ++a) {
    const Eigen::VectorXd weighted = sign * weights.cwiseProduct(slopes.col(a));
    gradient(columns[a]) += weighted.dot(residuals);
    for (Eigen::Index b = 0; b < slopes.cols(); ++b) curvature(columns[a], columns[b]) += weighted.dot(slopes.col(b));
  }
}

Problem::Problem(std::span<const Curve> curves, std::span<const Belief> beliefs, const Parameters& start)
    : curves_{curves}, beliefs_{beliefs.begin(), beliefs.end()}, columns_(curves.size()) {
  Parameters probe = start;
  std::vector<bool> used(beliefs.size());
  for (std::size_t curve = 0; curve < curves.size(); ++curve) {
    if (curves[curve].empty()) continue;
    const std::pair ends{curves[curve].front().predict(start), curves[curve].back().predict(start)};
    // Most parameters belong to other hardware, and one probe clears them all.
    std::vector<Belief> unused;
    for (std::size_t column = 0; column < beliefs.size(); ++column) {
      if (!used[column]) unused.push_back(beliefs[column]);
    }
    const bool has_new = depends_on(curves[curve], unused, start, probe, ends);
    for (Eigen::Index column = 0; column < std::ssize(beliefs); ++column) {
      if ((!has_new && !used[column]) || !depends_on(curves[curve], beliefs.subspan(column, 1), start, probe, ends))
        continue;
      columns_[curve].push_back(column);
      used[column] = true;
    }
  }
  *this = restricted(used);
}

Problem Problem::restricted(const std::vector<bool>& kept) const {
  Problem smaller;
  smaller.curves_ = curves_;
  std::vector<Eigen::Index> new_column;
  for (std::size_t column = 0; column < beliefs_.size(); ++column) {
    new_column.push_back(std::ssize(smaller.beliefs_));
    if (kept[column]) smaller.beliefs_.push_back(beliefs_[column]);
  }
  for (const auto& columns : columns_) {
    auto& remaining = smaller.columns_.emplace_back();
    for (const Eigen::Index column : columns) {
      if (kept[column]) remaining.push_back(new_column[column]);
    }
  }
  return smaller;
}

Problem Problem::over(std::span<const Curve> curves) const {
  Problem other = *this;
  other.curves_ = curves;
  return other;
}

Problem Problem::unrestrained() const {
  Problem looser = *this;
  for (Belief& belief : looser.beliefs_) belief = {belief.index, belief.centre, 1};
  return looser;
}

double Problem::cost(const Parameters& parameters, Loss loss) const {
  double total = 0;
  for (const Belief& belief : beliefs_) total += prior_cost(belief, z_score(belief, parameters));
  for (const Curve& curve : curves_) {
    for (const Sample& sample : curve) {
      total += loss.weight * sample.weight * std::log1p(std::pow(residual(sample, parameters) / loss.scale, 2));
    }
  }
  return total;
}

CurveSlopes Problem::slopes_of(std::size_t curve, Parameters& parameters, Loss loss) const {
  const Curve& samples = curves_[curve];
  const auto rows = std::ssize(samples);
  const std::vector<Eigen::Index>& columns = columns_[curve];
  CurveSlopes local{columns, Eigen::MatrixXd(rows, std::ssize(columns)), Eigen::VectorXd(rows), Eigen::VectorXd(rows)};
  for (Eigen::Index row = 0; row < rows; ++row) {
    local.residuals(row) = residual(samples[row], parameters);
    local.weights(row) =
        loss.weight * samples[row].weight / (std::pow(loss.scale, 2) + std::pow(local.residuals(row), 2));
  }
  for (Eigen::Index column = 0; column < std::ssize(columns); ++column) {
    const std::size_t index = beliefs_[columns[column]].index;
    const double value = parameters.at(index);
    parameters.set(index, value * std::exp(difference_step));
    for (Eigen::Index row = 0; row < rows; ++row) {
      local.slopes(row, column) = (residual(samples[row], parameters) - local.residuals(row)) / difference_step;
    }
    parameters.set(index, value);
  }
  return local;
}

Linearisation Problem::linearise(const Parameters& parameters, Loss loss) const {
  const auto count = std::ssize(beliefs_);
  Linearisation here{{}, Eigen::MatrixXd::Zero(count, count), Eigen::VectorXd::Zero(count)};
  for (Eigen::Index column = 0; column < count; ++column) {
    const Belief& belief = beliefs_[column];
    const double z = z_score(belief, parameters);
    const double precision = std::pow(belief.spread, -2) / (1 + z * z / belief.degrees_of_freedom);
    here.curvature(column, column) = precision;
    here.gradient(column) = precision * z * belief.spread;
  }
  Parameters nudged = parameters;
  for (std::size_t curve = 0; curve < curves_.size(); ++curve) {
    here.curves.emplace_back(slopes_of(curve, nudged, loss)).add_to(here.curvature, here.gradient);
  }
  return here;
}

Parameters Problem::stepped(Parameters parameters, const Linearisation& here, double damping) const {
  Eigen::MatrixXd damped = here.curvature;
  damped.diagonal() *= 1 + damping;
  // A parameter that presses against its bound stays there, and the others must not count on its moving.
  constexpr double immovable = 1e12;
  for (Eigen::Index column = 0; column < damped.cols(); ++column) {
    const std::size_t index = beliefs_[column].index;
    const auto [least, most] = bounds_of(beliefs_[column], parameters);
    if (here.gradient(column) < 0 ? parameters.at(index) >= most : parameters.at(index) <= least)
      damped(column, column) *= immovable;
  }
  const Eigen::VectorXd step = damped.llt().solve(-here.gradient);
  for (Eigen::Index column = 0; column < step.size(); ++column) {
    const std::size_t index = beliefs_[column].index;
    const auto [least, most] = bounds_of(beliefs_[column], parameters);
    const double factor = std::exp(std::clamp(step(column), -longest_step, longest_step));
    parameters.set(index, std::clamp(parameters.at(index) * factor, least, most));
  }
  return parameters;
}

Parameters Problem::minimise(Parameters start, Loss loss, int most_iterations, double tolerance) const {
  Parameters best = std::move(start);
  double lowest = cost(best, loss);
  double damping = first_damping;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const Linearisation here = linearise(best, loss);
    const double before = lowest;
    while (lowest == before && damping < most_damping) {
      Parameters trial = stepped(best, here, damping);
      const double trial_cost = cost(trial, loss);
      const bool better = trial_cost < lowest;
      damping *= better ? 1 / damping_growth : damping_growth;
      if (!better) continue;
      best = std::move(trial);
      lowest = trial_cost;
    }
    if (before - lowest <= tolerance * before) break;
  }
  return best;
}

}  // namespace ringside
