#include "calibrate/fit.hpp"

#include "calibrate/problem.hpp"

namespace ringside {

Parameters fit_parameters(Parameters start, std::span<const Curve> curves, const FitOptions& options) {
  std::vector<FitPrior> priors;
  for (std::size_t index = 0; index < start.registry().size(); ++index) {
    const ParameterSpec& spec = start.registry()[index];
    if (spec.spread <= 0) continue;
    priors.push_back({index, spec.prior, spec.spread});
    start.set(index, spec.prior);
  }
  const Problem problem{curves, priors, start};
  return problem.minimise(start, {options.outlier_scale}, options.most_iterations, options.tolerance).values;
}

}  // namespace ringside
