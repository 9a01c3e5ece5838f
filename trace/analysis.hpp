#pragma once

// All that `trace` finds out about a job, from its matched calls to its findings.

#include "diagnose/coverage.hpp"
#include "diagnose/finding.hpp"
#include "trace/lateness.hpp"
#include "trace/pricing.hpp"

namespace ringside {

/// In rising severity. A time that is only an upper bound can be `good`, and else it is `not_shown`.
enum class KindGrade : std::uint8_t { not_judged, good, not_shown, doubtful, slow };
inline constexpr Names<KindGrade, 5> kind_grade_names{"grade",
                                                      {"not judged", "good", "cannot tell", "in doubt", "slow"}};

struct GradedKind {
  KindGrade grade = KindGrade::not_judged;
  Seconds healthy;  ///< what a call should take, where it is slow or in doubt
  bool by_like_groups = false;
};

/// The same calls on other hardware, for the rank that has the most of them in a step. All of it is predicted.
struct Repricing {
  TraceHardware hardware;
  PricedJob priced;
  bool has_same_hosts = false;  ///< so the ranks keep their places
  Seconds before;
  Seconds after;
  Seconds least_change;     ///< of the step: if only what is exposed today counts
  Seconds most_change;      ///< if compute hides none of the difference
  double priced_share = 0;  ///< of the time in communication kernels
};

struct TraceAnalysis {
  TracedJob job;
  Matching matching;
  Accounts accounts;
  std::optional<TraceHardware> hardware;
  PricedJob priced;           ///< without hardware it has no GPUs, and no kind has a price
  bool is_other_gpu = false;  ///< than the scenario's
  std::vector<GradedKind> grades;
  Lateness lateness;
  std::optional<Seconds> saving;  ///< the most that healthy transfers would take off a step; empty if none is judged
  std::optional<Repricing> repricing;
  std::vector<Finding> findings;  ///< what is wrong with the traces, and then the costliest first
  Coverage coverage;

  /// Whether the ranks' calls can be paired, without which nothing is judged.
  [[nodiscard]] bool is_matched() const { return matching.mismatches.empty(); }
  /// The largest, over the ranks, of the sum of `of_group` over a rank's groups.
  [[nodiscard]] Seconds on_busiest_rank(std::span<const Seconds> of_group) const;
  /// By the trace, or else by the scenario. Empty if neither says.
  [[nodiscard]] std::string host_of(int rank) const;
};

[[nodiscard]] TraceAnalysis analyse(TracedJob job, std::optional<TraceHardware> hardware,
                                    std::optional<TraceHardware> other_hardware, Warnings& warnings);

/// For each group, the most that its step would gain if its slow and doubtful kinds were healthy.
[[nodiscard]] std::vector<Seconds> savings_of_groups(const TraceAnalysis& analysis);

// The words of the findings.

void add_trace_findings(TraceAnalysis& analysis);
/// "rank 3", "ranks 0-7" or "ranks 0, 8, ..., 120". Requires them in rising order.
[[nodiscard]] std::string ranks_text(std::span<const int> ranks);
[[nodiscard]] std::string group_text(const TracedGroup& group);
/// "a step", or "in the trace" where it has none.
[[nodiscard]] const char* per_step_text(const TracedJob& job);
/// "1.2 ms a step (2.6%)".
[[nodiscard]] std::string cost_text(const TraceAnalysis& analysis, Seconds time);

}  // namespace ringside
