#pragma once

// What the Hessian at a fit's optimum gives (the Laplace approximation): the covariance of the parameters, linearised
// cross-validation, and the information gain of further jobs.

#include "calibrate/estimation.hpp"
#include "calibrate/problem.hpp"

namespace ringside {

/// The inverse of a positive definite matrix.
[[nodiscard]] Eigen::MatrixXd covariance_of(const Eigen::MatrixXd& hessian);

/// The leave-one-out errors of each job's samples, from the linearised problem, where they need no further fit.
[[nodiscard]] std::vector<std::vector<SampleErrors>> cross_validate(const Linearisation& fit,
                                                                    std::span<const JobCurves> jobs);

/// What each prospective job would add to a fit that ended at `values`. `priors` covers every free parameter.
///   information = log(det(covariance before) / det(covariance after)) / 2
[[nodiscard]] std::vector<InformationGain> information_gains(const Problem& problem, const Linearisation& fit,
                                                             std::span<const FitPrior> priors, const Parameters& values,
                                                             Loss loss, std::span<const JobCurves> candidate_jobs);

}  // namespace ringside
