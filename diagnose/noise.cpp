#include "diagnose/noise.hpp"

#include <algorithm>
#include <boost/math/distributions/hypergeometric.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "calibrate/run_curve.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

/// Boost would compute in long double, and its set-up for that aborts the program at its start under Valgrind.
using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace

NoisePrior noise_prior(const Observation& run, Bytes size) {
  if (run.is_rail_test() && tests_links_at(run, size)) return rail_noise_prior;
  NoisePrior noise = (run.backend == Backend::mpi ? mpi_noise_priors : nccl_noise_priors).at(band_of(size));
  if (size < mebibytes(1)) return noise;
  const double growth = 1 + noise_growth_per_node_doubling * std::max(0.0, std::log2(run.nodes.value_or(1)) - 1);
  noise.launch *= growth;
  noise.size *= growth;
  return noise;
}

double critical_t(double degrees_of_freedom, double tail_probability) {
  const boost::math::students_t_distribution<double, InDouble> student{degrees_of_freedom};
  return boost::math::quantile(boost::math::complement(student, tail_probability));
}

double fisher_p_value(FailureCount suspected, FailureCount other) {
  // The suspected side has the fewest failures that it can, and Boost refuses a count below that.
  if (suspected.failed == 0 || other.failed == other.launches) return 1;
  const boost::math::hypergeometric_distribution<double, InDouble> failures(
      suspected.failed + other.failed, suspected.launches, suspected.launches + other.launches);
  return boost::math::cdf(boost::math::complement(failures, suspected.failed - 1));
}

}  // namespace ringside
