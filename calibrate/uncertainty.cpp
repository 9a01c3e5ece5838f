#include "calibrate/uncertainty.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "calibrate/fit_settings.hpp"

namespace ringside {
namespace {

InformationGain information_gain(const JobCurves& job, const Problem& problem, const Eigen::MatrixXd& covariance,
                                 std::span<const FitPrior> priors, const Parameters& values, Loss loss) {
  JobCurves expected = job;
  for (Curve& curve : expected) {
    for (Sample& sample : curve) sample.measured = sample.predict(values);
  }
  const Problem own{expected, priors, values};
  const auto count = std::ssize(own.priors());
  std::vector<Eigen::Index> column_in_fit;
  column_in_fit.reserve(count);
  for (const FitPrior& prior : own.priors()) {
    column_in_fit.push_back(std::ranges::find(problem.priors(), prior.index, &FitPrior::index) -
                            problem.priors().begin());
  }
  Eigen::MatrixXd before = Eigen::MatrixXd::Zero(count, count);
  for (Eigen::Index a = 0; a < count; ++a) {
    before(a, a) = std::pow(own.priors()[a].spread, 2);
    for (Eigen::Index b = 0; b < count; ++b) {
      if (std::max(column_in_fit[a], column_in_fit[b]) < covariance.cols())
        before(a, b) = covariance(column_in_fit[a], column_in_fit[b]);
    }
  }
  Eigen::MatrixXd hessian = covariance_of(before);
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(count);
  for (const CurveJacobian& curve : own.linearise(values, loss).curves) curve.add_to(hessian, gradient);
  const Eigen::MatrixXd after = covariance_of(hessian);

  const auto half_log_determinant = [](const Eigen::MatrixXd& matrix) {
    return matrix.llt().matrixLLT().diagonal().array().log().sum();
  };
  InformationGain gain{half_log_determinant(before) - half_log_determinant(after)};
  std::vector<std::pair<double, std::size_t>> shares;
  shares.reserve(count);
  for (Eigen::Index column = 0; column < count; ++column)
    shares.emplace_back(std::sqrt(after(column, column) / before(column, column)), own.priors()[column].index);
  std::ranges::sort(shares);
  for (const auto& [share, index] : shares) {
    if (share <= narrowed_error_ratio) gain.narrowed_parameters.push_back(index);
  }
  return gain;
}

void add_errors(const CurveJacobian& curve, const Eigen::MatrixXd& covariance, const Eigen::VectorXd& step_without_job,
                std::vector<SampleErrors>& errors) {
  for (Eigen::Index row = 0; row < curve.jacobian.rows(); ++row) {
    double leverage = 0;
    double shift = 0;
    for (Eigen::Index a = 0; a < curve.jacobian.cols(); ++a) {
      shift += curve.jacobian(row, a) * step_without_job(curve.columns[a]);
      for (Eigen::Index b = 0; b < curve.jacobian.cols(); ++b) {
        leverage += curve.weights(row) * curve.jacobian(row, a) * covariance(curve.columns[a], curve.columns[b]) *
                    curve.jacobian(row, b);
      }
    }
    const double error = -curve.residuals(row);
    errors.push_back({error, error / (1 - std::min(leverage, most_sample_leverage)), error - shift});
  }
}

}  // namespace

Eigen::MatrixXd covariance_of(const Eigen::MatrixXd& hessian) {
  return hessian.llt().solve(Eigen::MatrixXd::Identity(hessian.rows(), hessian.cols()));
}

std::vector<std::vector<SampleErrors>> cross_validate(const Linearisation& fit, std::span<const JobCurves> jobs) {
  const Eigen::MatrixXd covariance = covariance_of(fit.hessian);
  std::vector<std::vector<SampleErrors>> errors;
  std::span<const CurveJacobian> remaining = fit.curves;
  for (const JobCurves& job : jobs) {
    const auto own = remaining.first(job.size());
    remaining = remaining.subspan(job.size());
    // The whole gradient is 0 at the optimum, so without this job it is minus the job's own. Take one Newton step.
    Eigen::MatrixXd hessian = fit.hessian;
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(hessian.cols());
    for (const CurveJacobian& curve : own) curve.add_to(hessian, gradient, -1);
    const Eigen::VectorXd step = hessian.llt().solve(-gradient);
    errors.emplace_back();
    for (const CurveJacobian& curve : own) add_errors(curve, covariance, step, errors.back());
  }
  return errors;
}

std::vector<InformationGain> information_gains(const Problem& problem, const Linearisation& fit,
                                               std::span<const FitPrior> priors, const Parameters& values, Loss loss,
                                               std::span<const JobCurves> candidate_jobs) {
  const Eigen::MatrixXd covariance = covariance_of(fit.hessian);
  std::vector<InformationGain> gains;
  for (const JobCurves& job : candidate_jobs)
    gains.push_back(information_gain(job, problem, covariance, priors, values, loss));
  return gains;
}

}  // namespace ringside
