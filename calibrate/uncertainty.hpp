#pragma once

#include "calibrate/estimation.hpp"
#include "calibrate/problem.hpp"

namespace ringside {

/// The inverse of a curvature.
[[nodiscard]] Eigen::MatrixXd covariance_of(const Eigen::MatrixXd& hessian);

/// For each job's samples. Leaving out is done on the linearised problem, where it is exact and needs no further fit.
[[nodiscard]] std::vector<std::vector<SampleErrors>> cross_validate(const Linearisation& fit,
                                                                    std::span<const JobCurves> jobs);

/// What each prospective job would add to a fit of `problem` that ended at `values`. `priors` are all that are free.
[[nodiscard]] std::vector<Prospect> information_gains(const Problem& problem, const Linearisation& fit,
                                                      std::span<const FitPrior> priors, const Parameters& values,
                                                      Loss loss, std::span<const JobCurves> prospective);

}  // namespace ringside
