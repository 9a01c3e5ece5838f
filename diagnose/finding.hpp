#pragma once

// Verdicts, and the findings and likely causes behind them, as `check`, `compare` and `locate` report them.

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/names.hpp"
#include "core/units.hpp"

namespace ringside {

/// In rising severity: the worst finding decides the verdict.
enum class Verdict : std::uint8_t { pass, inconclusive, fail };
inline constexpr Names<Verdict, 3> verdict_names{"verdict", {"pass", "inconclusive", "fail"}};

/// The kind of evidence for a cause, the strongest first. None of them is a proof.
enum class CauseEvidence : std::uint8_t { seen, fits_model, typical };
inline constexpr Names<CauseEvidence, 3> basis_names{"basis", {"seen", "fits the model", "typical"}};

struct Cause {
  std::string name;
  CauseEvidence basis = CauseEvidence::typical;
  std::string evidence;
  std::string next;  ///< what to run to settle it
};

struct Finding {
  Verdict verdict = Verdict::pass;  ///< pass for what is only noted
  std::string kind;
  std::string job;
  std::string summary;
  std::vector<Cause> causes;       ///< the likeliest first
  std::vector<std::string> hosts;  ///< of the job, sorted, if all its runs had the same
  double slowness = 0;             ///< by which the worst of several is told
  std::vector<Finding> alike;      ///< further findings with the same cause, for which this one stands
  std::optional<Seconds> lost;     ///< of each step, in a traced job
};

[[nodiscard]] Verdict verdict_of(std::span<const Finding> findings);

/// What the user may set for any judgement.
struct Strictness {
  /// The least slowness that fails, in the place of the usual ones.
  std::optional<double> threshold;
  /// The chance that noise alone fails a whole comparison, over all its jobs and sizes.
  double false_alarms = 0.01;
};

// Slowness is the logarithm of a time over the time that it is judged by.

/// In percent.
[[nodiscard]] inline double time_change(double slowness) { return 100 * std::expm1(slowness); }
/// The share of the rate that is lost.
[[nodiscard]] inline double loss_of(double slowness) { return -std::expm1(-slowness); }
[[nodiscard]] inline double slowness_of(double loss) { return -std::log1p(-loss); }

}  // namespace ringside
