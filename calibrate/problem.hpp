#pragma once

#include <Eigen/Core>
#include <limits>
#include <span>
#include <vector>

#include "calibrate/fit.hpp"

namespace ringside {

/// What is believed of a parameter before the fit: a Student's t on its logarithm.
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

/// A curve near some values of the parameters. Residuals are log(predicted / measured).
struct CurveJacobian {
  std::vector<Eigen::Index> columns;  ///< the beliefs that it depends on
  Eigen::MatrixXd jacobian;           ///< by the logarithms of their parameters; a row for each sample
  Eigen::VectorXd residuals;
  Eigen::VectorXd weights;  ///< that make the loss a sum of squares here

  /// Adds its part of the normal equations, times `sign`.
  void add_to(Eigen::MatrixXd& hessian, Eigen::VectorXd& gradient, double sign = 1) const;
};

struct Linearisation {
  std::vector<CurveJacobian> curves;
  Eigen::MatrixXd hessian;  ///< the inverse of the covariance
  Eigen::VectorXd gradient;
};

/// A robust least-squares problem in the logarithms of parameters and times. The curves must outlive it.
class Problem {
 public:
  /// Drops the beliefs on which no curve depends, anywhere near `start`.
  Problem(std::span<const Curve> curves, std::span<const FitPrior> priors, const Parameters& start);

  [[nodiscard]] const std::vector<FitPrior>& priors() const { return priors_; }
  /// The same curves, with only the beliefs whose flag is set.
  [[nodiscard]] Problem restricted_to(const std::vector<bool>& kept) const;

  /// The same, on some samples of each of the same curves.
  [[nodiscard]] Problem with_curves(std::span<const Curve> curves) const;
  /// The same, with priors that are a factor of e wide.
  [[nodiscard]] Problem with_wide_priors() const;

  [[nodiscard]] double cost(const Parameters& parameters, Loss loss) const;
  [[nodiscard]] Linearisation linearise(const Parameters& parameters, Loss loss) const;
  /// Levenberg-Marquardt, within the parameters' bounds, until a step gains less than `tolerance` of the cost.
  [[nodiscard]] Parameters minimise(Parameters start, Loss loss, int most_iterations, double tolerance) const;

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
