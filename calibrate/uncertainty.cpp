#include "calibrate/uncertainty.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

/// A sample that alone fixes a parameter would otherwise have an infinite error without itself.
constexpr double most_leverage = 0.9;
/// A parameter counts as sharpened when its standard deviation falls to this share.
constexpr double sharpened_share = 0.8;

Prospect weigh(const JobCurves& job, const Problem& problem, const Eigen::MatrixXd& covariance,
               std::span<const Belief> beliefs, const Parameters& values, Loss loss) {
  JobCurves expected = job;
  for (Curve& curve : expected) {
    for (Sample& sample : curve) sample.measured = sample.predict(values);
  }
  const Problem own{expected, beliefs, values};
  const auto count = std::ssize(own.beliefs());
  std::vector<Eigen::Index> column_in_fit;
  column_in_fit.reserve(count);
  for (const Belief& belief : own.beliefs()) {
    column_in_fit.push_back(std::ranges::find(problem.beliefs(), belief.index, &Belief::index) -
                            problem.beliefs().begin());
  }
  Eigen::MatrixXd before = Eigen::MatrixXd::Zero(count, count);
  for (Eigen::Index a = 0; a < count; ++a) {
    before(a, a) = std::pow(own.beliefs()[a].spread, 2);
    for (Eigen::Index b = 0; b < count; ++b) {
      if (std::max(column_in_fit[a], column_in_fit[b]) < covariance.cols())
        before(a, b) = covariance(column_in_fit[a], column_in_fit[b]);
    }
  }
  Eigen::MatrixXd curvature = covariance_of(before);
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(count);
  for (const CurveSlopes& curve : own.linearise(values, loss).curves) curve.add_to(curvature, gradient);
  const Eigen::MatrixXd after = covariance_of(curvature);

  const auto half_log_determinant = [](const Eigen::MatrixXd& matrix) {
    return matrix.llt().matrixLLT().diagonal().array().log().sum();
  };
  Prospect prospect{half_log_determinant(before) - half_log_determinant(after)};
  std::vector<std::pair<double, std::size_t>> shares;
  shares.reserve(count);
  for (Eigen::Index column = 0; column < count; ++column)
    shares.emplace_back(std::sqrt(after(column, column) / before(column, column)), own.beliefs()[column].index);
  std::ranges::sort(shares);
  for (const auto& [share, index] : shares) {
    if (share <= sharpened_share) prospect.sharpened.push_back(index);
  }
  return prospect;
}

void add_errors(const CurveSlopes& curve, const Eigen::MatrixXd& covariance, const Eigen::VectorXd& step_without_job,
                std::vector<SampleErrors>& errors) {
  for (Eigen::Index row = 0; row < curve.slopes.rows(); ++row) {
    double leverage = 0;
    double shift = 0;
    for (Eigen::Index a = 0; a < curve.slopes.cols(); ++a) {
      shift += curve.slopes(row, a) * step_without_job(curve.columns[a]);
      for (Eigen::Index b = 0; b < curve.slopes.cols(); ++b) {
        leverage += curve.weights(row) * curve.slopes(row, a) * covariance(curve.columns[a], curve.columns[b]) *
                    curve.slopes(row, b);
      }
    }
    const double error = -curve.residuals(row);
    errors.push_back({error, error / (1 - std::min(leverage, most_leverage)), error - shift});
  }
}

}  // namespace

Eigen::MatrixXd covariance_of(const Eigen::MatrixXd& curvature) {
  return curvature.llt().solve(Eigen::MatrixXd::Identity(curvature.rows(), curvature.cols()));
}

std::vector<std::vector<SampleErrors>> cross_validate(const Linearisation& fit, std::span<const JobCurves> jobs) {
  const Eigen::MatrixXd covariance = covariance_of(fit.curvature);
  std::vector<std::vector<SampleErrors>> errors;
  std::span<const CurveSlopes> remaining = fit.curves;
  for (const JobCurves& job : jobs) {
    const auto own = remaining.first(job.size());
    remaining = remaining.subspan(job.size());
    // At the optimum the other jobs and the priors pull as hard as this one, the other way.
    Eigen::MatrixXd curvature = fit.curvature;
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(curvature.cols());
    for (const CurveSlopes& curve : own) curve.add_to(curvature, gradient, -1);
    const Eigen::VectorXd step = curvature.llt().solve(-gradient);
    errors.emplace_back();
    for (const CurveSlopes& curve : own) add_errors(curve, covariance, step, errors.back());
  }
  return errors;
}

std::vector<Prospect> weigh_prospects(const Problem& problem, const Linearisation& fit, std::span<const Belief> beliefs,
                                      const Parameters& values, Loss loss, std::span<const JobCurves> prospective) {
  const Eigen::MatrixXd covariance = covariance_of(fit.curvature);
  std::vector<Prospect> prospects;
  for (const JobCurves& job : prospective) prospects.push_back(weigh(job, problem, covariance, beliefs, values, loss));
  return prospects;
}

}  // namespace ringside
