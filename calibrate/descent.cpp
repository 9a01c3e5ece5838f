#include "calibrate/descent.hpp"

#include <algorithm>

#include "calibrate/fit_settings.hpp"
#include "calibrate/noise.hpp"

namespace ringside {
namespace {

/// Evenly spaced samples, weighted so that their total weight stays about the same.
std::vector<JobCurves> subsampled(std::span<const JobCurves> jobs) {
  std::size_t total = 0;
  for (const JobCurves& job : jobs) {
    for (const Curve& curve : job) total += curve.size();
  }
  const double stride = std::max(1.0, static_cast<double>(total) / most_search_samples);
  std::vector<JobCurves> fewer;
  double owed = stride - 1;
  for (const JobCurves& job : jobs) {
    fewer.emplace_back();
    for (const Curve& curve : job) {
      Curve& kept = fewer.back().emplace_back();
      for (const Sample& sample : curve) {
        if (++owed < stride) continue;
        owed -= stride;
        kept.push_back({sample.predict, sample.measured, sample.weight * stride});
      }
    }
  }
  return fewer;
}

/// Fits the link rates alone, under wide priors. This comes first because a faulty link puts all large sizes far from
/// the model, where a robust loss would take them for outliers, or other parameters would partly absorb them.
Parameters fit_links(const Problem& problem, const Parameters& start, SearchEffort effort) {
  std::vector<bool> links;
  for (const FitPrior& prior : problem.priors()) {
    const ParameterSpec& spec = start.registry()[prior.index];
    links.push_back(is_link_efficiency(spec) || spec.name.ends_with("nic_limit") ||
                    spec.name.ends_with("process_rate"));
  }
  return refine(problem.restricted_to(links).with_wide_priors(), start, prior_led_start_loss, effort).values;
}

}  // namespace

bool is_link_efficiency(const ParameterSpec& spec) {
  return spec.name.ends_with(".efficiency") || spec.name.ends_with("multicast_efficiency");
}

std::vector<Curve> all_curves(std::span<const JobCurves> jobs) {
  std::vector<Curve> curves;
  for (const JobCurves& job : jobs) curves.insert(curves.end(), job.begin(), job.end());
  return curves;
}

Solution refine(const Problem& problem, Parameters values, Loss loss, SearchEffort effort) {
  return problem.minimise(std::move(values), loss,
                          effort == SearchEffort::full ? most_full_fit_iterations : most_rough_fit_iterations,
                          refinement_tolerance);
}

Parameters multi_start_search(const Problem& problem, std::span<const JobCurves> jobs, const Parameters& start,
                              SearchEffort effort) {
  const std::vector<JobCurves> subsampled_jobs = subsampled(jobs);
  const std::vector<Curve> subsampled_curves = all_curves(subsampled_jobs);
  const Problem smaller = problem.with_curves(subsampled_curves);
  const Parameters first = fit_links(smaller, start, effort);
  const auto descent = [&](Loss wide) {
    Parameters values = refine(smaller, first, wide, effort).values;
    for (int round = 0; round < (effort == SearchEffort::full ? loss_rescaling_rounds : 1); ++round) {
      values = refine(smaller, values, residual_noise(subsampled_jobs, values).fitting_loss(), effort).values;
    }
    return values;
  };
  Parameters prior_led = descent(prior_led_start_loss);
  if (effort == SearchEffort::rough) return prior_led;
  Parameters data_led = descent(data_led_start_loss);
  const Loss narrower = std::ranges::min(residual_noise(jobs, prior_led).fitting_loss(),
                                         residual_noise(jobs, data_led).fitting_loss(), {}, &Loss::scale);
  return problem.cost(data_led, narrower) < problem.cost(prior_led, narrower) ? data_led : prior_led;
}

}  // namespace ringside
