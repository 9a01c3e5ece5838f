#include "diagnose/noise.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace ringside {
namespace {

constexpr PerBand<NoisePrior> nccl_noise{{{0.05, 0.035, 0.05, 0.10},
                                          {0.045, 0.035, 0.10, 0.10},
                                          {0.03, 0.03, 0.08, 0.05},
                                          {0.013, 0.017, 0.03, 0.03},
                                          {0.0035, 0.005, 0.01, 0.02}}};
/// MPI runs on CPUs that also run everything else.
constexpr PerBand<NoisePrior> mpi_noise{{{0.12, 0.08, 0.05, 0.10},
                                         {0.12, 0.08, 0.10, 0.10},
                                         {0.045, 0.04, 0.05, 0.05},
                                         {0.04, 0.03, 0.03, 0.03},
                                         {0.04, 0.03, 0.03, 0.02}}};
/// Larger jobs share more of the fabric with others, which shows from 1 MiB on.
constexpr double growth_per_doubling_of_nodes = 0.35;

double log_of_choices(int count, int chosen) {
  return std::lgamma(count + 1) - std::lgamma(chosen + 1) - std::lgamma(count - chosen + 1);
}

}  // namespace

NoisePrior noise_prior(const Observation& run, Bytes size) {
  NoisePrior noise = (run.backend == Backend::mpi ? mpi_noise : nccl_noise).at(band_of(size));
  if (size < mebibytes(1)) return noise;
  const double growth = 1 + growth_per_doubling_of_nodes * std::max(0.0, std::log2(run.nodes.value_or(1)) - 1);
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
