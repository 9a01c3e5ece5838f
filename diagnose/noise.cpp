#include "diagnose/noise.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "diagnose/thresholds.hpp"

namespace ringside {
namespace {

double log_of_choices(int count, int chosen) {
  return std::lgamma(count + 1) - std::lgamma(chosen + 1) - std::lgamma(count - chosen + 1);
}

}  // namespace

NoisePrior noise_prior(const Observation& run, Bytes size) {
  NoisePrior noise = (run.backend == Backend::mpi ? mpi_noise_priors : nccl_noise_priors).at(band_of(size));
  if (size < mebibytes(1)) return noise;
  const double growth = 1 + noise_growth_per_node_doubling * std::max(0.0, std::log2(run.nodes.value_or(1)) - 1);
  noise.launch *= growth;
  noise.size *= growth;
  return noise;
}

double critical_t(double degrees_of_freedom, double tail_probability) {
  return boost::math::quantile(boost::math::complement(boost::math::students_t{degrees_of_freedom}, tail_probability));
}

double fisher_p_value(FailureCount suspected, FailureCount other) {
  const int failed = suspected.failed + other.failed;
  double chance = 0;
  for (int own = suspected.failed; own <= std::min(failed, suspected.launches); ++own) {
    chance += std::exp(log_of_choices(suspected.launches, own) + log_of_choices(other.launches, failed - own) -
                       log_of_choices(suspected.launches + other.launches, failed));
  }
  return std::min(1.0, chance);
}

}  // namespace ringside
