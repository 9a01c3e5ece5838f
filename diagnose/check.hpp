#pragma once

// `check`: judges measured runs against the model's predictions, one band of sizes at a time.

#include "diagnose/expectation.hpp"
#include "diagnose/tolerance.hpp"

namespace ringside {

/// A band of a job's sizes, represented by the size with the median gap to the model.
struct CheckedBand {
  Bytes first;
  Bytes last;
  bool is_plateau = false;  ///< the largest sizes, which no other band has
  Bytes size;
  Seconds measured;  ///< the median of the launches
  Prediction expected;
  Tolerance tolerance;
  bool is_impossible = false;  ///< faster than the links

  [[nodiscard]] double slowness() const { return std::log(measured / expected.time()); }
  /// A band that cannot fail has only been searched for gross faults.
  [[nodiscard]] bool is_judged() const { return tolerance.failure || verdict() != Verdict::pass; }
  [[nodiscard]] Verdict verdict() const {
    if (is_impossible) return Verdict::inconclusive;
    if (slowness() > tolerance.failure.value_or(HUGE_VAL)) return Verdict::fail;
    return slowness() > tolerance.doubt ? Verdict::inconclusive : Verdict::pass;
  }
};

/// The launches of one job on one set of hosts.
struct CheckedJob {
  std::string name;
  Runs runs;
  std::vector<CheckedBand> bands;  ///< the plateau is the last
  Verdict verdict = Verdict::pass;
  std::vector<RunCurve> curves;
  Reach reach = Reach::gpu_link;
  std::vector<Verdict> plateau_verdicts;  ///< of each curve by itself
};

/// What the model says of a run, at its largest sizes. Launches of one job on the same hosts share it.
struct RunVerdict {
  Verdict verdict = Verdict::pass;
  double slowness = 0;
  Bandwidth expected;  ///< busbw; for perftest the line rate
  Bandwidth least_passing;
  Verdict own_verdict = Verdict::pass;       ///< as if it were the only launch
  std::shared_ptr<const Finding> objection;  ///< the worst finding, unless it passes
};

struct CheckResult {
  std::vector<CheckedJob> jobs;
  std::vector<Finding> findings;
  std::map<const Observation*, RunVerdict> of_run;  ///< of those that were judged
};

/// Judges runs by what the model expects of them. The runs must outlive the result. `intended` are variables that limit
/// the runs on purpose, though the scenario lacks them.
[[nodiscard]] CheckResult check(std::span<const Observation> runs, Expectations& expectations,
                                const Strictness& strictness, std::span<const std::string> intended = {});

}  // namespace ringside
