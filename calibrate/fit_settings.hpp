#pragma once

// The tunable numbers of the fit, each with its origin; docs/calibration.md gives the method. "Tuned" means chosen by
// the scores of docs/accuracy.md, which change little within a factor of two of the value.

#include <cstddef>

#include "calibrate/problem.hpp"

namespace ringside {

// Measured curves.

/// Sizes within this share count as one. A judgement: nccl-tests rounds sizes to the ranks, which moves them a little.
inline constexpr double same_size_tolerance = 0.02;
/// A judgement: it allows three doublings, and a wider gap may hide a change of protocol.
inline constexpr double most_interpolated_size_ratio = 8.5;
// The plateau. A judgement: a median of three survives one outlier, and far smaller sizes have not levelled off.
inline constexpr std::size_t sizes_in_plateau = 3;
inline constexpr double most_plateau_size_ratio = 16;
// A launch is left out if the median of its largest sizes is this much slower than its repeats. A judgement: launches
// on a busy fabric differ by less, and the loss of one NIC of two, or of GPUDirect RDMA, costs more.
inline constexpr double slow_launch_time_ratio = 1.6;
inline constexpr std::size_t sizes_judged_for_slow_launch = 5;

// Choosing the NCCL release and settings that logs leave out.

// A judgement: enough to tell releases apart, and the same work for any amount of data.
inline constexpr std::size_t most_runs_for_assumptions = 6;
inline constexpr std::size_t most_sizes_for_assumptions = 32;
/// An assumption must lower the cost by this to replace the default. A judgement: a likelihood ratio of exp(4 / 2) = 7.
inline constexpr double least_cost_gain_of_assumption = 4;

// Priors: Student's t distributions on the logarithms of the parameters.

/// A factor on the catalogue's spread. Tuned: clusters differ from the defaults more than those do from their priors.
inline constexpr double prior_spread_factor = 1.8;
/// Tuned.
inline constexpr double prior_degrees_of_freedom = 4;
// Tuned: a link may be faulty, so its efficiency gets a wider prior with Cauchy tails.
inline constexpr double link_prior_spread_factor = 3;
inline constexpr double link_prior_degrees_of_freedom = 1;
/// NCCL's own parameters stay within this factor of their defaults. Tuned: they differ little between clusters, so a
/// larger move would only make up for some other error.
inline constexpr double most_nccl_parameter_factor = 6;
/// Of a parameter that a probe measured. A judgement: a collective launches and reduces only roughly as a probe does.
inline constexpr double overhead_prior_spread = 0.25;

// Residuals: log(predicted / measured).

/// Of the Student's t that residuals are assumed to follow. Tuned: tails nearly as heavy as Cauchy's.
inline constexpr double residual_degrees_of_freedom = 1.5;
// scatter^2 = robust deviation^2 + 0.015^2 + 0.12^2 / samples. Tuned: no time is known exactly, and a fit can pass
// through a few samples whatever their noise.
inline constexpr double least_residual_scatter = 0.015;
inline constexpr double single_sample_scatter = 0.12;
// Caps on the correlation r of neighbouring sizes, by which a sample counts as (1 - r) / (1 + r) of an independent one.
// Tuned: in the fit itself, the full discount would leave too much to the priors.
inline constexpr double most_correlation_for_fitting = 0.3;
inline constexpr double most_correlation_for_uncertainty = 0.9;
/// Residuals are clipped at this many standard deviations, so that outliers do not decide r. Tuned.
inline constexpr double correlation_clipping_deviations = 2;

// The search for the global minimum.

/// Search on at most this many samples, then refine on all. A judgement: enough to rank local minima, and cheap.
inline constexpr std::size_t most_search_samples = 300;
// The first losses of the two starts. A judgement: both are wide, so that samples far from the model still pull; the
// first stays near the priors, and the second all but ignores them.
inline constexpr Loss prior_led_start_loss{0.3, 2};
inline constexpr Loss data_led_start_loss{0.3, 200};
// The effort of a search. A judgement, between the time of a fit and the little that later steps gain.
inline constexpr int loss_rescaling_rounds = 3;  ///< each scales the loss to the residuals, and fits again
inline constexpr int most_full_fit_iterations = 10;
inline constexpr int most_rough_fit_iterations = 4;
inline constexpr double refinement_tolerance = 5e-4;  ///< a share of the cost
/// Rival models are scored with one fixed loss, so that their costs are comparable. Tuned.
inline constexpr Loss model_comparison_loss{0.05, 1};

// Levenberg-Marquardt. Steps are in the logarithms of the parameters.

/// For forward differences. A judgement: far above rounding errors, and small enough for the model to be linear.
inline constexpr double jacobian_difference_step = 1e-5;
// The damping is divided by its factor after a step that lowers the cost, and multiplied after any other. A judgement:
// start close to Gauss-Newton, and give up once steps are about 10,000 times shorter.
inline constexpr double initial_fit_damping = 1e-3;
inline constexpr double fit_damping_factor = 5;
inline constexpr double most_fit_damping = 1e4;
/// A factor of e. A judgement: the Jacobian says little about values farther away.
inline constexpr double longest_fit_step = 1;
/// A curve depends on a parameter if it moves when that is multiplied or divided by this. A judgement: a rate limit
/// that does not bind at the start may bind later, so the probe must go far.
inline constexpr double dependency_probe_factor = 100;

// Uncertainty and cross-validation.

// A parameter is determined if its standard error < 0.9 x prior spread, or it moved by over 0.5 x prior spread. Tuned.
inline constexpr double determined_error_ratio = 0.9;
inline constexpr double determined_move_ratio = 0.5;
/// A further job narrows a parameter if its standard error falls to this share. A judgement: less is not worth naming.
inline constexpr double narrowed_error_ratio = 0.8;
/// Leave-one-out error = error / (1 - leverage), which is infinite for a sample that alone fixes a parameter. A
/// judgement: at most ten times the error.
inline constexpr double most_sample_leverage = 0.9;
// Up to these counts, cross-validation really fits again. A judgement: beyond them that is slow, and leaving one out
// moves the fit little enough for its linearisation.
inline constexpr std::size_t most_samples_to_refit = 12;
inline constexpr std::size_t most_jobs_to_refit = 8;
// The largest job that is suggested next. A judgement: larger ones add little, and take long to model and to schedule.
inline constexpr int suggested_node_growth = 4;  ///< a factor on the largest measured job
inline constexpr int most_ranks_suggested = 2048;

// The stored correction.

/// Sizes closer than this factor are stored as one. A judgement: it bounds the file however fine the sweep.
inline constexpr double least_correction_size_ratio = 1.05;
/// A spike stands this many standard deviations above both of its neighbours: the conventional three.
inline constexpr double correction_spike_deviations = 3;

// Concerns. All are set so that few of the systems of docs/accuracy.md raise one.

/// A link's fitted efficiency, or a job's bandwidth at large sizes, is low under this share of the default model's.
inline constexpr double concern_bandwidth_share = 0.7;
/// Under this share, one job raises a concern; above it, half of the jobs that the link limits must be slow.
inline constexpr double grave_concern_bandwidth_share = 0.4;
/// The same where the model is at its best. One dead NIC of eight leaves 0.875, and few healthy systems are below 0.93.
inline constexpr double shortfall_bandwidth_share = 0.91;
inline constexpr Bytes least_size_for_shortfall = mebibytes(512);  ///< the rate has nearly levelled off there
inline constexpr double concern_latency_factor = 4;                ///< fitted / default
inline constexpr double concern_small_message_factor = 2.2;        ///< the median of measured / default time
inline constexpr std::size_t least_small_sizes_for_concern = 3;
inline constexpr double concern_residual_scatter = 0.4;  ///< the standard deviation of the residuals

}  // namespace ringside
