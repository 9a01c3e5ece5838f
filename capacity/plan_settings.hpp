#pragma once

// The tunable numbers of `capacity`, each with its origin. Those of the training model are in docs/parameters.md.

namespace ringside {

/// The share of speed that the goal `lean` gives up. It is below the model's mean error from an anchor
/// (docs/capacity.md).
inline constexpr double lean_speed_margin = 0.01;
/// Speeds within one part in this many are a tie. A judgement: rounding errors should not pick a design.
inline constexpr double speed_tie_resolution = 1e6;
// The sensitivity analysis scales each assumption up and down, in steps of 4^(1/70) = 2%. A judgement: an assumption is
// rarely off by more than a factor of 4, and the model cannot resolve finer steps.
inline constexpr double most_sensitivity_factor = 4;
inline constexpr int sensitivity_steps = 70;
/// An anchor that implies less of the GPU's peak gets a warning. A judgement: no tuned job is known to be that slow.
inline constexpr double least_plausible_compute_efficiency = 0.1;
/// A judgement: a loss under this share of the step is not worth calling a bottleneck.
inline constexpr double least_bottleneck_share = 0.05;

}  // namespace ringside
