#pragma once

// Robust nonlinear least squares: the samples, options and stop reasons of a fit, and the plain fit of the defaults.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/names.hpp"
#include "core/parameters.hpp"

namespace ringside {

struct Sample {
  std::function<Seconds(const Parameters&)> predict;
  Seconds measured;
  double weight = 1;  ///< in units of a prior, which has weight 1
};

/// Samples that depend on the same parameters, such as the sizes of one sweep. Grouping them only saves time.
using Curve = std::vector<Sample>;

/// Why Levenberg-Marquardt stopped.
enum class StopReason : std::uint8_t {
  converged,       ///< a step gained less than the tolerance
  no_better_step,  ///< the damping reached its limit, as it also does when the fit starts at a minimum
  iteration_limit
};
inline constexpr Names<StopReason, 3> stop_reason_names{"stop reason",
                                                        {"converged", "no better step", "iteration limit"}};

struct FitOptions {
  /// The scale of the Cauchy loss: beyond this error in log time, a sample's influence falls.
  double outlier_scale = 0.1;
  int most_iterations = 60;
  /// The fit ends when a step lowers the cost by less than this share.
  double tolerance = 1e-5;
};

/// Minimises a robust loss of log(predicted / measured) plus each parameter's log-normal prior, within its bounds, by
/// Levenberg-Marquardt. Parameters without a spread keep their value in `start`; the others start at their priors.
[[nodiscard]] Parameters fit_parameters(Parameters start, std::span<const Curve> curves,
                                        const FitOptions& options = {});

}  // namespace ringside
