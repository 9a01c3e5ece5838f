#pragma once

// The tunable numbers behind the verdicts, each with its origin; docs/diagnosis.md says how well they do.
// A "slowness" is log(time / reference time), and a "loss" is the share of the rate that is lost, 1 - exp(-slowness).

#include <cstddef>

#include "core/bands.hpp"
#include "diagnose/noise.hpp"

namespace ringside {

// Noise between healthy launches.

/// A row for each band of sizes. The first two columns lie at about the ninth decile of the repeats in the data of
/// docs/accuracy.md, or above it for small sizes. The other two are a judgement: small sizes vary most.
inline constexpr PerBand<NoisePrior> nccl_noise_priors{{{0.05, 0.035, 0.05, 0.10},
                                                        {0.045, 0.035, 0.10, 0.10},
                                                        {0.03, 0.03, 0.08, 0.05},
                                                        {0.013, 0.017, 0.03, 0.03},
                                                        {0.0035, 0.005, 0.01, 0.02}}};
/// A judgement: wider than NCCL's, since MPI shares its CPUs with everything else on the host.
inline constexpr PerBand<NoisePrior> mpi_noise_priors{{{0.12, 0.08, 0.05, 0.10},
                                                       {0.12, 0.08, 0.10, 0.10},
                                                       {0.045, 0.04, 0.05, 0.05},
                                                       {0.04, 0.03, 0.03, 0.03},
                                                       {0.04, 0.03, 0.03, 0.02}}};
/// From 1 MiB on, the noise is multiplied by 1 + this x log2(nodes / 2): by 1.7 on 8 nodes. A judgement: larger jobs
/// share more of the fabric with other jobs.
inline constexpr double noise_growth_per_node_doubling = 0.35;
/// The prior weighs as much as this many repeats. A judgement: two or three launches may agree by luck.
inline constexpr double noise_prior_repeats = 6;
/// The least loss that fails on the evidence of one launch. A judgement: one launch does not show its own noise.
inline constexpr double least_loss_of_one_launch = 0.10;

// `check`: measured against predicted times.

/// Fails when measured / predicted > max((high / predicted)^power, exp(floor)), where high is the upper end of the
/// model's 90% interval. With high 22% above the prediction, default_tolerance_rule gives max(1.22^1.8, 1.28) = 1.43.
struct ToleranceRule {
  double power;
  double uncalibrated_floor;  ///< a slowness
  double calibrated_floor;
};

// These rules were set on the systems of docs/accuracy.md.
inline constexpr ToleranceRule default_tolerance_rule{1.8, 0.25, 0.06};
/// Point-to-point and rooted collectives differ more between releases and sites.
inline constexpr ToleranceRule point_to_point_tolerance_rule{1.8, 0.42, 0.06};
/// NCCL's search does worse on odd numbers of GPUs, and all-to-all congests a fabric; the model captures neither.
inline constexpr ToleranceRule erratic_tolerance_rule{2.2, 0.68, 0.10};
/// For medium sizes, where latency still matters, and for sends staged through host memory, on which data is scarce.
inline constexpr ToleranceRule medium_size_tolerance_rule{2.6, 0.85, 0.12};
/// Small sizes depend on the site's CPUs and software, and are noisier.
inline constexpr ToleranceRule latency_tolerance_rule{3, 1.4, 0.4};
/// For a single size, which is at worst inconclusive.
inline constexpr ToleranceRule spike_tolerance_rule{3, 0.9, 0.7};

/// Smaller sizes get medium_size_tolerance_rule. A judgement: below it, NCCL has often not reached its peak bandwidth.
inline constexpr Bytes least_size_at_peak_bandwidth = mebibytes(64);
/// A plateau is inconclusive from this share of the slowness that fails. A judgement: a near miss should not pass.
inline constexpr double inconclusive_share_of_tolerance = 0.8;
/// MPI's uncalibrated intervals are so wide that a halved link would pass. A judgement: well below its log(2) = 0.69.
inline constexpr double inconclusive_mpi_slowness = 0.5;
/// A calibration covers the points whose novelty, from 0 to 1, is below this. A judgement: the middle of the range.
inline constexpr double calibrated_novelty_limit = 0.5;
/// A run's own settings are mentioned from this slowness on. A judgement: a smaller cost is not worth a note.
inline constexpr double least_noted_slowness_of_settings = 0.1;
// A time is impossible if it beats the links' line rates; these factors loosen that bound. A judgement: the paths
// through PCIe and a mesh are assumed, and in a rooted collective, ranks that finish early lower the mean time.
inline constexpr double assumed_link_leeway = 3;
inline constexpr double rooted_collective_leeway = 2;

// `compare`: after against before.

/// The share of the false alarms spent on comparing each set of hosts by itself. A judgement: an even split.
inline constexpr double false_alarm_share_of_host_subsets = 0.5;
// The Bonferroni split of one job's false alarms; the four shares sum to 1. A judgement: most faults show at the
// largest sizes, so those get half.
inline constexpr double false_alarm_share_of_largest_sizes = 0.25;  ///< once for the plateau, once for the last band
inline constexpr double false_alarm_share_of_other_bands = 0.25;
inline constexpr double false_alarm_share_of_notches = 0.25;

/// A notch takes in all sizes within this factor of its first. A judgement: close sizes of a dense sweep run moments
/// apart, so one disturbance hits them all.
inline constexpr double least_notch_size_ratio = 1.1;
/// With this many launches a side, one size can be a notch. A judgement: with fewer, it is often an outlier.
inline constexpr std::size_t least_launches_for_one_size_notch = 3;
// A judgement: a sweep has many places for a notch, so one must lose more than a band must.
inline constexpr double least_loss_in_notch = 0.05;
inline constexpr double least_loss_in_notch_of_one_launch = 0.2;

// The tests ignore one outlying launch or size. A judgement: outliers beyond these are too large to pass in silence.
inline constexpr double least_loss_of_outlier_launch = 0.2;
inline constexpr double least_spike_time_ratio = 2;
/// A spike at a smaller size is only noted. A judgement: spikes are common there.
inline constexpr Bytes least_size_of_inconclusive_spike = mebibytes(16);
/// A judgement: a change under 1% is not worth a note, however certain it is.
inline constexpr double least_noted_slowness = 0.01;
/// Sweeps whose largest sizes are within this factor cover the same range. A judgement: two doublings.
inline constexpr double same_sweep_end_ratio = 4;

/// The level of Fisher's test on the counts of failed launches: the conventional 5%. It is a hair more, so that
/// rounding does not decide a p-value of exactly 1/20, as from 0 of 3 failed before and 3 of 3 after.
inline constexpr double failure_rate_significance = 0.05 + 1e-9;
/// In a series, a damaged run is only noted after this many later days without one. A judgement: one may be luck.
inline constexpr std::ptrdiff_t clean_days_to_recover = 3;
/// A series is shown relative to at most this many of its first launches. A judgement: enough to average out noise.
inline constexpr std::size_t most_trend_reference_launches = 20;

// `locate`: each run against the healthy runs of its job.

/// The search for the healthy level starts at this quantile of the times. A judgement: it must be well below the
/// median, since one slow host among four slows half of the pairs.
inline constexpr double healthy_time_quantile = 0.2;
// Sigma clipping: a run counts towards the healthy level while slowness <= max(0.08, 3 x noise). Three deviations are
// conventional. The rest is a judgement: the floor keeps a tight prior from cutting off healthy runs.
inline constexpr double healthy_slowness_floor = 0.08;
inline constexpr double healthy_clipping_deviations = 3;
inline constexpr int healthy_clipping_rounds = 3;
/// Runs are judged at the largest sizes that this share of them reaches. A judgement: a few short sweeps should not
/// pull all down to small sizes.
inline constexpr double share_of_runs_at_judged_sizes = 0.8;
/// Settings used on this share of the hosts are a separate test, not a fault. A judgement: all but a few absent hosts.
inline constexpr double share_of_hosts_in_separate_test = 0.9;

/// A part is blamed only if this share of its runs is slow or failed, not counting those that another part explains.
/// A judgement: it allows one healthy run in four.
inline constexpr double least_bad_share_of_suspect = 0.75;
/// A judgement: healthy hosts differ a little, however often they are measured.
inline constexpr double least_loss_of_several_launches = 0.05;
/// The standard error of a median over that of a mean. For normal noise it tends to sqrt(pi / 2) = 1.25, and is less
/// for a few values.
inline constexpr double median_standard_error_ratio = 1.2;
/// If every run failed, on this many different sets of hosts, no host is blamed. A judgement: two sets can each hold a
/// bad host by chance.
inline constexpr std::size_t least_host_sets_for_common_failure = 3;
/// A judgement: enough rounds of pairs to confirm a suspect, while the retest stays short.
inline constexpr std::size_t most_retest_rounds = 6;

// Causes. The typical loss of each fault is part of its description, in causes.cpp.

// A modelled fault fits when |modelled - measured slowness| <= 0.08 + 0.2 x measured slowness. A judgement: the model
// errs more for larger effects.
inline constexpr double what_if_absolute_tolerance = 0.08;
inline constexpr double what_if_relative_tolerance = 0.2;
/// A fault with less modelled slowness is not listed. A judgement: it would be lost in the noise.
inline constexpr double least_what_if_slowness = 0.03;
/// A judgement: each modelled fault builds the job's graph again, which takes too long beyond this.
inline constexpr int most_ranks_for_what_ifs = 8192;
/// ACS is not listed once small sizes are this slow. A judgement: it costs bandwidth, and hardly any latency.
inline constexpr double most_small_size_slowness_of_acs = 0.2;

}  // namespace ringside
