#pragma once

// The tunable numbers behind the verdicts, each with its origin; docs/diagnosis.md says how well they do.
// A "slowness" is log(time / reference time), and a "loss" is the share of the rate that is lost, 1 - exp(-slowness).

#include <chrono>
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
/// A judgement: perftest's stream is as steady as NCCL's large sizes, and depends a little on the CPU that posts it.
inline constexpr NoisePrior rail_noise_prior{0.02, 0.01, 0.03, 0.03};
/// From 1 MiB on, the noise is multiplied by 1 + this x log2(nodes / 2): by 1.7 on 8 nodes. A judgement: larger jobs
/// share more of the fabric with other jobs.
inline constexpr double noise_growth_per_node_doubling = 0.35;
/// The prior weighs as much as this many repeats. A judgement: two or three launches may agree by luck.
inline constexpr double noise_prior_repeats = 6;
/// The least loss that fails on the evidence of one launch. A judgement: one launch does not show its own noise.
inline constexpr double least_loss_of_one_launch = 0.10;

// `check`: measured against predicted times.

// The limits are multiples of the width log(high / predicted), where high is the upper end of the model's 90% interval.
// That width comes from the errors on left-out systems with such links, or from a calibration's errors.

/// Inconclusive from here. If errors were normal, this would be 1.15 deviations, which 1 healthy job in 8 exceeds.
inline constexpr double widths_to_doubt = 0.7;
/// Fails from here: 3 deviations.
inline constexpr double widths_to_fail = 1.8;
// These three were set on the systems of docs/accuracy.md, where the errors of such jobs have longer tails.
inline constexpr double widths_to_fail_point_to_point = 2.1;  ///< also for rooted collectives, and for groups
inline constexpr double widths_to_fail_erratic_job = 3.5;
inline constexpr double widths_of_other_sizes = 3;  ///< for single sizes, and bands that say little about the links
/// A calibration does not narrow the interval of groups that run at once. About that of two nodes without one.
inline constexpr double least_width_of_groups = 0.2;
/// However wide the interval, a third of the rate lost does not pass. A judgement: a little under log(1.5) = 0.41.
inline constexpr double most_passing_slowness = 0.35;
/// MPI's uncalibrated errors are about three times NCCL's. A judgement: still well below a halved link's 0.69.
inline constexpr double most_passing_mpi_slowness = 0.5;

/// The least slowness that counts for sizes that say little about the links.
struct SlownessFloor {
  double uncalibrated;
  double calibrated;
};
// Both were set on the systems of docs/accuracy.md. Small sizes depend on the site's CPUs and software.
inline constexpr SlownessFloor latency_floor{1.4, 0.4};
/// For a single size, which is at worst inconclusive.
inline constexpr SlownessFloor spike_floor{0.9, 0.7};

/// A job whose sizes end below this counts as erratic. A judgement: NCCL has often not reached its peak bandwidth.
inline constexpr Bytes least_size_at_peak_bandwidth = mebibytes(64);
/// With a calibration, a plateau is inconclusive from this share of the slowness that fails. A judgement: a near miss
/// should not pass.
inline constexpr double inconclusive_share_of_tolerance = 0.8;
/// A job's plateau gets this share of its false alarms, and its other bands split the rest. A judgement: an even split.
inline constexpr double false_alarm_share_of_plateau = 0.5;
/// A calibration covers the points whose novelty, from 0 to 1, is below this. A judgement: the middle of the range.
inline constexpr double calibrated_novelty_limit = 0.5;
/// A run's own settings are mentioned from this slowness on. A judgement: a smaller cost is not worth a note.
inline constexpr double least_noted_slowness_of_settings = 0.1;
/// In-place times get a finding of their own from this much more slowness. A judgement: they often differ by 2%.
inline constexpr double least_noted_slowness_of_in_place = 0.03;
// A time is impossible if it beats the links' line rates; these factors loosen that bound. A judgement: the paths
// through PCIe and a mesh are assumed, and in a rooted collective, ranks that finish early lower the mean time.
inline constexpr double assumed_link_leeway = 3;
inline constexpr double rooted_collective_leeway = 2;

// perftest is held to these shares of the NIC's line rate. Headers cost 2% to 8% of it. A judgement: a PCIe slot that
// is just too slow for its NIC leaves about four fifths, and a link at half its rate or width must fail.
inline constexpr double least_passing_share_of_line_rate = 0.85;
inline constexpr double failing_share_of_line_rate = 0.65;

// `compare`: after against before.

/// The share of the false alarms spent on comparing each set of hosts by itself. A judgement: an even split.
inline constexpr double false_alarm_share_of_host_subsets = 0.5;
/// The share spent on the in-place times. A judgement: they seldom change alone.
inline constexpr double false_alarm_share_of_in_place = 0.1;
/// In-place times within this slowness of the others are not judged apart. A judgement: the noise of a large size.
inline constexpr double least_slowness_of_in_place = 0.01;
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
/// Sweeps whose largest sizes are less than this factor apart cover the same range. A judgement: two doublings.
inline constexpr double same_sweep_end_ratio = 4;

/// The level of Fisher's test on the counts of failed launches: the conventional 5%. It is a hair more, so that
/// rounding does not decide a p-value of exactly 1/20, as from 0 of 3 failed before and 3 of 3 after.
inline constexpr double failure_rate_significance = 0.05 + 1e-9;
/// In a series, a damaged run is only noted after this many later days without one. A judgement: one may be luck.
inline constexpr std::ptrdiff_t clean_days_to_recover = 3;
/// A fault that came and went is taken for gone after this many times its longest pause. A judgement.
inline constexpr std::ptrdiff_t pauses_to_recover = 2;
/// A job of a series is missing after this share of its longest pause. A judgement: nightly jobs start a little apart.
inline constexpr double share_of_pause_until_missing = 0.9;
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

// `accept`.

/// A host must have a kind of test (alone, over the network, on a rail) that this share of the tested hosts has. A
/// judgement: fewer are a sample or a retest.
inline constexpr double share_of_hosts_with_required_test = 0.5;
/// Crashes with this many different partners are the host's, even between good runs. A judgement: one may be chance.
inline constexpr int least_crashing_partners = 2;
/// Runs after such a pause can outdate earlier ones. A judgement: longer than any time-out, and shorter than a repair.
inline constexpr std::chrono::hours least_pause_between_sittings{2};
/// A doubtful test is repeated until it has this many launches, so that a majority decides.
inline constexpr std::size_t most_launches_of_trial = 3;
/// Ranking the causes of a slow host scans every run, so it is done only for so many.
inline constexpr std::size_t most_suspects_with_causes = 16;

// Causes. The typical loss of each fault is part of its description, in faults.cpp.

// A modelled fault fits when |modelled - measured slowness| <= 0.08 + 0.2 x measured slowness. A judgement: the model
// errs more for larger effects.
inline constexpr double what_if_absolute_tolerance = 0.08;
inline constexpr double what_if_relative_tolerance = 0.2;
/// A fault with less modelled slowness is not listed. A judgement: it would be lost in the noise.
inline constexpr double least_what_if_slowness = 0.03;
/// A judgement: each modelled fault builds the job's graph again, which takes too long beyond this.
inline constexpr int most_ranks_for_what_ifs = 8192;
/// A log has few channels with at most this share of the model's. A judgement: releases differ by up to a half.
inline constexpr double most_share_of_few_channels = 0.4;
/// Without a model, so few channels are suspect on NVLink, where NCCL usually has 8 to 32. One NIC alone gives 2.
inline constexpr int most_suspect_channels = 2;
/// So many findings with one cause are shown as one. A judgement: two are still read at a glance.
inline constexpr std::size_t least_findings_to_merge = 3;
/// ACS is not listed once small sizes are this slow. A judgement: it costs bandwidth, and hardly any latency.
inline constexpr double most_small_size_slowness_of_acs = 0.2;

}  // namespace ringside
