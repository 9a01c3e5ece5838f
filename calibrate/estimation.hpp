#pragma once

// Parameter estimation for one cluster: a maximum a posteriori fit, with intervals, cross-validated errors and the
// information that further jobs would add. It sees only samples and parameters, and knows nothing of collectives.

#include <span>
#include <vector>

#include "calibrate/fit.hpp"
#include "model/calibration/calibration.hpp"

namespace ringside {

/// The curves of one job, whose samples follow each other by size.
using JobCurves = std::vector<Curve>;

/// Logarithms of measured over predicted time.
struct SampleErrors {
  double fitted = 0;
  double without_sample = 0;  ///< cross-validated, with this sample left out
  double without_job = 0;     ///< with its whole job left out
};

/// What one more job would add to a fit.
struct InformationGain {
  double information = 0;                        ///< in nats
  std::vector<std::size_t> narrowed_parameters;  ///< the parameters that it would narrow, the most first
};

/// A parameter that was measured directly, in base units.
struct MeasuredParameter {
  std::size_t index = 0;
  double value = 0;
  double spread = 0;  ///< the standard deviation of its logarithm
};

struct Estimation {
  Parameters values;
  std::vector<ParameterEstimate> estimates;  ///< of the parameters that were measured, or on which a sample depends
  std::vector<std::vector<SampleErrors>> errors;  ///< for each job
  double scatter = 0;                             ///< the robust standard deviation of the fitted errors
  std::vector<InformationGain> gains;
  StopReason stop_reason = StopReason::converged;  ///< of the final refinement
};

/// Fits the parameters to one cluster, with `usual` as the start and the centre of the priors.
/// `pinned` parameters keep their value. `candidate_jobs` jobs have no measured times and do not enter the fit.
/// A `measured` parameter gets its measurement as its prior, and counts as determined.
[[nodiscard]] Estimation estimate(const Parameters& usual, std::span<const std::size_t> pinned,
                                  std::span<const JobCurves> jobs, std::span<const JobCurves> candidate_jobs = {},
                                  std::span<const MeasuredParameter> measured = {});

/// About -2 log posterior after a rough fit, comparable between models of the same samples.
[[nodiscard]] double rough_fit_cost(const Parameters& start, std::span<const std::size_t> pinned,
                                    std::span<const JobCurves> jobs);

}  // namespace ringside
