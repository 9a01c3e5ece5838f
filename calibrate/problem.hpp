#pragma once

// The least-squares problem of a fit: priors, robust loss, Jacobian, Gauss-Newton Hessian and the Levenberg-Marquardt
// solver. The unknowns are the logarithms of the parameters, and residual = log(predicted / measured).

#include <Eigen/Core>
#include <limits>
#include <span>
#include <vector>

#include "calibrate/fit.hpp"

namespace ringside {

/// A parameter's prior: a Student's t on its logarithm, which is normal at infinite degrees of freedom.
struct FitPrior {
  std::size_t index = 0;
  double centre = 0;
  double spread = 0;
  double degrees_of_freedom = std::numeric_limits<double>::infinity();
  /// The parameter stays within this factor of the centre, as well as within its bounds.
  double most_factor = std::numeric_limits<double>::infinity();
};

/// Each sample costs weight x log(1 + (residual / scale)^2), where a normal prior costs its squared z-score.
struct Loss {
  double scale = 0.1;
  double weight = 1;
};

/// One curve's residuals and its block of the Jacobian, at some values of the parameters.
struct CurveJacobian {
  std::vector<Eigen::Index> columns;  ///< for each column here, its index among the problem's priors
  Eigen::MatrixXd jacobian;           ///< d residual / d log(parameter), with a row for each sample
  Eigen::VectorXd residuals;
  Eigen::VectorXd weights;  ///< of iteratively reweighted least squares

  /// Adds sign x J'WJ to the Hessian, and sign x J'Wr to the gradient.
  void add_to(Eigen::MatrixXd& hessian, Eigen::VectorXd& gradient, double sign = 1) const;
};

struct Linearisation {
  std::vector<CurveJacobian> curves;
  Eigen::MatrixXd hessian;  ///< Gauss-Newton, with the priors; the inverse of the covariance
  Eigen::VectorXd gradient;
};

struct Solution {
  Parameters values;
  StopReason stop_reason = StopReason::converged;
};

/// A robust least-squares problem in the logarithms of parameters and times. The curves must outlive it.
class Problem {
 public:
  /// Drops the parameters on which no curve depends, anywhere near `start`.
  Problem(std::span<const Curve> curves, std::span<const FitPrior> priors, const Parameters& start);

  [[nodiscard]] const std::vector<FitPrior>& priors() const { return priors_; }
  /// The same curves, with only the parameters whose flag is set.
  [[nodiscard]] Problem restricted_to(const std::vector<bool>& kept) const;

  /// The same problem on fewer samples. `curves` must correspond one to one to the present ones.
  [[nodiscard]] Problem with_curves(std::span<const Curve> curves) const;
  /// The same problem with normal priors whose standard deviation is a factor of e, and no `most_factor`.
  [[nodiscard]] Problem with_wide_priors() const;

  [[nodiscard]] double cost(const Parameters& parameters, Loss loss) const;
  [[nodiscard]] Linearisation linearise(const Parameters& parameters, Loss loss) const;
  /// Levenberg-Marquardt, within the parameters' bounds, until a step gains less than `tolerance` of the cost.
  [[nodiscard]] Solution minimise(Parameters start, Loss loss, int most_iterations, double tolerance) const;

 private:
  Problem() = default;
  [[nodiscard]] CurveJacobian jacobian_of(std::size_t curve, Parameters& parameters, Loss loss) const;
  [[nodiscard]] Parameters stepped(Parameters parameters, const Linearisation& here, double damping) const;

  std::span<const Curve> curves_;
  std::vector<FitPrior> priors_;
  std::vector<std::vector<Eigen::Index>> columns_;
};

[[nodiscard]] double residual(const Sample& sample, const Parameters& parameters);

}  // namespace ringside
