#pragma once

// The tunable numbers behind `trace`, each with its origin; docs/traces.md says how well they do.
// A "slowness" is log(time / expected time).

#include "core/units.hpp"

namespace ringside {

// Matching calls across ranks.

/// By which two ranks' kernels of one call may seem to miss each other. A judgement: the profiler converts the GPU's
/// clock to the host's, with errors of some microseconds.
inline constexpr Seconds clock_error = microseconds(30);
/// How fast two hosts' clocks may move apart: the most at which NTP slews one.
inline constexpr double most_clock_drift = 500e-6;
/// One jump of a clock is forgiven for so many calls. A judgement: a wrong match has one in nearly every step.
inline constexpr int calls_per_clock_jump = 100;
/// A larger send does not fit NCCL's buffers, and so ends only after its receive began. Twice NCCL_BUFFSIZE's default.
inline constexpr Bytes most_buffered_send = mebibytes(8);
/// A group's first call that waits this many times as long as any other is start-up. A judgement.
inline constexpr double start_up_wait_ratio = 1.5;

// Transfers against the model.

/// What compute beside it adds to a transfer. In TraceLens's public summary of Llama 70B on 8 MI300X, the calls under
/// compute reach 230 and 239 GB/s, and the others 287 and 298. Since that is one job, a failure needs as much again.
inline constexpr double slowdown_beside_compute = 0.25;
/// A calibration narrows the tolerance of a benchmark, not that of a job. A judgement: a job's calls start cold, and
/// may have fewer channels.
inline constexpr double least_doubted_slowness_of_job = 0.2;
inline constexpr double least_failing_slowness_of_job = 0.35;
/// A group stands out among the others of its shape from here: 1.5 times their time. A judgement: they may lie
/// differently in the fabric, and a halved link gives 0.69.
inline constexpr double slowness_among_like_groups = 0.4;
/// So far below the model's interval, a large transfer suggests a wrong scenario. A judgement.
inline constexpr double suspicious_speedup = 1.5;
/// This far below it, the traces or the scenario must be wrong. A judgement: beyond the model's worst error on NVLink.
inline constexpr double impossible_speedup = 5;
/// Beyond so many sizes of one collective on one group, those within `size_class_ratio` are one kind of call.
inline constexpr std::size_t most_exact_sizes = 64;
inline constexpr double size_class_ratio = 1.25;

// Late ranks. Times are shares of a step.

/// The chance of naming a rank in a job that has no late one, as for `locate`.
inline constexpr double straggler_false_alarms = 0.01;
/// A rank that is less late is never named. A judgement: healthy GPUs differ by a few percent.
inline constexpr double least_lateness = 0.04;
/// The standard deviation between healthy ranks, and how many ranks' evidence it weighs. A judgement: it matters only
/// for a handful of ranks, which do not show their own.
inline constexpr double usual_spread_of_ranks = 0.01;
inline constexpr double ranks_behind_usual_spread = 8;
/// A trace of fewer than two steps is cut into so many periods, in most of which a rank must be late.
inline constexpr int periods_without_steps = 4;
/// The Inspector shows no step. A judgement: its calls are taken for a third of the job's time.
inline constexpr double assumed_share_of_communication = 1.0 / 3;

// Findings.

/// What costs less of a step is not worth a finding. A judgement: about the noise of a step's time.
inline constexpr double least_noted_share = 0.02;
/// Below this, a call's time is mostly latency on any GPU link: 256 KiB take 10 us at 25 GB/s.
inline constexpr Bytes tiny_call_size = kibibytes(256);
/// The same for a call whose size is not recorded.
inline constexpr Seconds tiny_call_time = microseconds(50);
/// A judgement: fewer in a step cannot be merged to much effect.
inline constexpr double many_tiny_calls = 20;

}  // namespace ringside
