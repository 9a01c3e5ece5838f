#include "calibrate/estimation.hpp"

#include <algorithm>
#include <cmath>

#include "calibrate/descent.hpp"
#include "calibrate/fit_settings.hpp"
#include "calibrate/noise.hpp"
#include "calibrate/refits.hpp"
#include "calibrate/uncertainty.hpp"
#include "core/statistics.hpp"

namespace ringside {
namespace {

FitPrior prior_for(std::size_t index, const ParameterSpec& spec, double centre, double spread) {
  if (is_link_efficiency(spec))
    return {index, centre, spread * link_prior_spread_factor, link_prior_degrees_of_freedom};
  const bool of_nccl =
      spec.name.starts_with("protocol.") || spec.name.starts_with("algorithm.") || spec.name.starts_with("kernel.");
  return {index, centre, spread * prior_spread_factor, prior_degrees_of_freedom,
          of_nccl ? most_nccl_parameter_factor : HUGE_VAL};
}

std::vector<FitPrior> priors_for(const Parameters& start, std::span<const std::size_t> pinned) {
  std::vector<FitPrior> priors;
  for (std::size_t index = 0; index < start.registry().size(); ++index) {
    const ParameterSpec& spec = start.registry()[index];
    const double spread = spec.site_spread > 0 ? spec.site_spread : spec.spread;

    if (spread <= 0 || std::ranges::count(pinned, index) > 0) continue;
    priors.push_back(prior_for(index, spec, start.at(index), spread));
  }
  return priors;
}

Eigen::VectorXd standard_errors_of(const Linearisation& fit) {
  return covariance_of(fit.hessian).diagonal().cwiseSqrt();
}

ParameterEstimate estimate_of(const FitPrior& prior, const Parameters& values, double standard_error, bool determined) {
  const ParameterSpec& spec = values.registry()[prior.index];
  const double value = values.at(prior.index);
  const double factor = std::exp(z_90 * (determined ? standard_error : prior.spread));
  return {prior.index, value, std::max(spec.least, value / factor), std::min(spec.most, value * factor), determined};
}

}  // namespace

Estimation estimate(const Parameters& usual, std::span<const std::size_t> pinned, std::span<const JobCurves> jobs,
                    std::span<const JobCurves> candidate_jobs, std::span<const MeasuredParameter> measured) {
  Parameters start = usual;
  std::vector<FitPrior> priors = priors_for(usual, pinned);
  for (const MeasuredParameter& each : measured) {
    start.set(each.index, each.value);
    std::erase_if(priors, [&](const FitPrior& prior) { return prior.index == each.index; });
    priors.push_back({each.index, each.value, each.spread, prior_degrees_of_freedom});
  }
  const std::vector<Curve> curves = all_curves(jobs);
  const Problem problem{curves, priors, start};
  Parameters values = multi_start_search(problem, jobs, start, SearchEffort::full);
  values = refine(problem, values, residual_noise(jobs, values).fitting_loss(), SearchEffort::rough).values;

  const ResidualNoise noise = residual_noise(jobs, values);
  const Linearisation for_uncertainty = problem.linearise(values, noise.uncertainty_loss());
  const Eigen::VectorXd standard_errors = standard_errors_of(for_uncertainty);
  const Eigen::VectorXd fitting_standard_errors = standard_errors_of(problem.linearise(values, noise.fitting_loss()));
  std::vector<bool> determined;
  for (const FitPrior& prior : problem.priors()) {
    const double move = std::abs(std::log(values.at(prior.index) / prior.centre));
    determined.push_back(fitting_standard_errors(std::ssize(determined)) < determined_error_ratio * prior.spread ||
                         move > determined_move_ratio * prior.spread ||
                         std::ranges::count(measured, prior.index, &MeasuredParameter::index) > 0);
    if (!determined.back()) values.set(prior.index, prior.centre);
  }
  const Problem narrowed = problem.restricted_to(determined);
  const Solution solution = refine(narrowed, values, noise.fitting_loss(), SearchEffort::full);
  values = solution.values;

  Estimation result{
      .values = values,
      .errors = cross_validate(narrowed.linearise(values, noise.fitting_loss()), jobs),
      .scatter = noise.scatter,
      .gains = information_gains(problem, for_uncertainty, priors, values, noise.uncertainty_loss(), candidate_jobs),
      .stop_reason = solution.stop_reason};
  cross_validate_by_refitting(problem, jobs, start, result.errors);
  for (Eigen::Index column = 0; column < standard_errors.size(); ++column) {
    result.estimates.push_back(
        estimate_of(problem.priors()[column], values, standard_errors(column), determined[column]));
  }
  for (const MeasuredParameter& each : measured) {
    if (std::ranges::count(result.estimates, each.index, &ParameterEstimate::index) == 0)
      result.estimates.push_back(estimate_of({each.index}, values, each.spread, true));
  }
  return result;
}

double rough_fit_cost(const Parameters& start, std::span<const std::size_t> pinned, std::span<const JobCurves> jobs) {
  const std::vector<Curve> curves = all_curves(jobs);
  const Problem problem{curves, priors_for(start, pinned), start};
  return problem.cost(multi_start_search(problem, jobs, start, SearchEffort::rough), model_comparison_loss);
}

}  // namespace ringside
