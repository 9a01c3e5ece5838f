#include "calibrate/estimation.hpp"

#include <algorithm>
#include <cmath>

#include "calibrate/descent.hpp"
#include "calibrate/noise.hpp"
#include "calibrate/refits.hpp"
#include "calibrate/uncertainty.hpp"
#include "core/statistics.hpp"

namespace ringside {
namespace {

// Chosen by the scores of docs/accuracy.md, which change little within a factor of two of these.
/// Clusters differ from the defaults by more than the defaults do from their priors.
constexpr double spread_widening = 1.5;
constexpr double prior_degrees = 4;
/// NCCL's own traits differ less between clusters. Further than this, they would only be standing in for something
/// else.
constexpr double nccl_reach = 6;
/// A link may be sick, and then far outside its prior.
constexpr double link_spread_widening = 3;
constexpr double link_degrees = 1;
/// A parameter is determined when the data narrows its prior to this share, or moves it by this many deviations.
constexpr double determined_share = 0.9;
constexpr double determined_move = 0.5;
/// The same for all rivals, so that their costs compare.
constexpr Loss common_loss{0.05, 1};

Belief belief_about(std::size_t index, const ParameterSpec& spec, double centre, double spread) {
  if (is_link_efficiency(spec)) return {index, centre, spread * link_spread_widening, link_degrees};
  const bool of_nccl =
      spec.name.starts_with("protocol.") || spec.name.starts_with("algorithm.") || spec.name.starts_with("kernel.");
  return {index, centre, spread * spread_widening, prior_degrees, of_nccl ? nccl_reach : HUGE_VAL};
}

std::vector<Belief> beliefs_about(const Parameters& start, std::span<const std::size_t> pinned) {
  std::vector<Belief> beliefs;
  for (std::size_t index = 0; index < start.registry().size(); ++index) {
    const ParameterSpec& spec = start.registry()[index];
    const double spread = spec.site_spread > 0 ? spec.site_spread : spec.spread;

    if (spread <= 0 || std::ranges::count(pinned, index) > 0) continue;
    beliefs.push_back(belief_about(index, spec, start.at(index), spread));
  }
  return beliefs;
}

Eigen::VectorXd deviations_of(const Linearisation& fit) { return covariance_of(fit.curvature).diagonal().cwiseSqrt(); }

Estimate estimate_of(const Belief& belief, const Parameters& values, double deviation, bool determined) {
  const ParameterSpec& spec = values.registry()[belief.index];
  const double value = values.at(belief.index);
  const double factor = std::exp(z_90 * (determined ? deviation : belief.spread));
  return {belief.index, value, std::max(spec.least, value / factor), std::min(spec.most, value * factor), determined};
}

}  // namespace

Estimation estimate(const Parameters& usual, std::span<const std::size_t> pinned, std::span<const JobCurves> jobs,
                    std::span<const JobCurves> prospective, std::span<const Measured> measured) {
  Parameters start = usual;
  std::vector<Belief> beliefs = beliefs_about(usual, pinned);
  for (const Measured& each : measured) {
    start.set(each.index, each.value);
    std::erase_if(beliefs, [&](const Belief& belief) { return belief.index == each.index; });
    beliefs.push_back({each.index, each.value, each.spread, prior_degrees});
  }
  const std::vector<Curve> curves = all_curves(jobs);
  const Problem problem{curves, beliefs, start};
  Parameters values = descend(problem, jobs, start, Effort::full);
  values = settle(problem, values, noise_of(jobs, values).fitting_loss(), Effort::rough);

  const ResidualNoise noise = noise_of(jobs, values);
  const Linearisation cautious = problem.linearise(values, noise.cautious_loss());
  const Eigen::VectorXd deviations = deviations_of(cautious);
  const Eigen::VectorXd in_fit = deviations_of(problem.linearise(values, noise.fitting_loss()));
  std::vector<bool> determined;
  for (const Belief& belief : problem.beliefs()) {
    const double move = std::abs(std::log(values.at(belief.index) / belief.centre));
    determined.push_back(in_fit(std::ssize(determined)) < determined_share * belief.spread ||
                         move > determined_move * belief.spread ||
                         std::ranges::count(measured, belief.index, &Measured::index) > 0);
    if (!determined.back()) values.set(belief.index, belief.centre);
  }
  const Problem narrowed = problem.restricted(determined);
  values = settle(narrowed, values, noise.fitting_loss(), Effort::full);

  Estimation result{
      .values = values,
      .errors = cross_validate(narrowed.linearise(values, noise.fitting_loss()), jobs),
      .scatter = noise.scatter,
      .prospects = weigh_prospects(problem, cautious, beliefs, values, noise.cautious_loss(), prospective)};
  refit_without(problem, jobs, start, result.errors);
  for (Eigen::Index column = 0; column < deviations.size(); ++column) {
    result.estimates.push_back(estimate_of(problem.beliefs()[column], values, deviations(column), determined[column]));
  }
  for (const Measured& each : measured) {
    if (std::ranges::count(result.estimates, each.index, &Estimate::index) == 0)
      result.estimates.push_back(estimate_of({each.index}, values, each.spread, true));
  }
  return result;
}

double misfit_of(const Parameters& start, std::span<const std::size_t> pinned, std::span<const JobCurves> jobs) {
  const std::vector<Curve> curves = all_curves(jobs);
  const Problem problem{curves, beliefs_about(start, pinned), start};
  return problem.cost(descend(problem, jobs, start, Effort::rough), common_loss);
}

}  // namespace ringside
