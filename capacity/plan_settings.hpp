#pragma once

// The tunable numbers of `capacity`, each with its origin. Those of the training model are in docs/parameters.md.

#include <array>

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
/// So does one whose compute takes this many times the usual. A judgement: just short of half the usual efficiency,
/// and beyond what software explains in the published runs.
inline constexpr double suspicious_compute_factor = 1.7;
/// A job is spread evenly over NVLink domains if it then uses this share of each. A judgement: NVIDIA's recipes use 64
/// GPUs of 72, and nobody would leave more than a quarter of a rack idle.
inline constexpr double least_used_share_of_domain = 0.75;
/// A judgement: a loss under this share of the step is not worth calling a bottleneck.
inline constexpr double least_bottleneck_share = 0.05;

// What `--layout auto` tries: the extremes of the published recipes that the model was fitted to.
inline constexpr int most_tp = 8;
inline constexpr int most_vp = 8;
inline constexpr int most_ep = 64;
inline constexpr int least_layers_of_chunk = 2;
inline constexpr int least_tokens_of_cp_rank = 4096;
inline constexpr std::array micro_batches_to_try{1, 2, 4};
/// It may change the batch by this share, so that it divides. A judgement: training does not notice.
inline constexpr double most_batch_change = 0.2;
/// But only for a layout that is so much faster. A judgement: less is within the model's error between layouts.
inline constexpr double least_gain_of_other_batch = 1.05;
/// A design with less goodput is infeasible. A judgement: nobody would run it.
inline constexpr double least_goodput = 0.01;
/// At an equal budget or power, its size is one of this many steps in each doubling. A judgement: finer ones leave few
/// layouts that divide it.
inline constexpr int sizes_in_a_doubling = 4;
/// The longest sequences of the published runs.
inline constexpr int longest_backed_sequence = 8192;

}  // namespace ringside
