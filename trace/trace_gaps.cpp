#include "trace/trace_gaps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/rounded.hpp"
#include "trace/thresholds.hpp"

namespace ringside {
namespace {

Finding unmatched_calls(const TraceAnalysis& analysis) {
  const std::vector<Mismatch>& mismatches = analysis.matching.mismatches;
  const Mismatch& first = mismatches.front();
  const TracedGroup& group = analysis.job.groups[first.group];
  const auto [low, high] = std::minmax(first.rank, first.other_rank);
  Cause cause{
      first.in_timing ? "traces of different steps or runs" : "events are missing, or the traces are of different runs",
      CauseEvidence::typical, "the ranks of a group make the same calls together",
      "record the same steps on all ranks of one run, into an empty folder"};
  if (group.members == TracedGroup::Members::assumed) {
    cause = {"calls of different groups, or missing events", CauseEvidence::typical,
             "these traces have several groups, and do not say which ranks each has",
             "record the same steps on all ranks, with a PyTorch of mid-2024 or later"};
  }
  return {
      Verdict::inconclusive,
      "unmatched",
      "",
      fmt::format(
          "the calls of ranks {} and {} cannot be matched{}: {}. So transfer cannot be told from waiting, and there is "
          "no verdict",
          low, high,
          mismatches.size() > 1 ? fmt::format(", nor those of {}", counted(std::ssize(mismatches) - 1, "more group"))
                                : "",
          first.in_timing ? "they are alike, but did not run at the same times" : "their collectives or sizes differ"),
      {std::move(cause)}};
}

/// Why a kind's speed has no grade, and what to do.
using Obstacle = std::pair<std::string_view, std::string_view>;

Obstacle obstacle_of(const TraceAnalysis& analysis, const CallKind& kind) {
  if (const TracedGroup& group = analysis.job.groups[kind.group]; group.sends && !group.is_pair) {
    return {"the traces do not say who sends to whom, so a pipeline's bubble cannot be told from a slow link",
            "test the links with predict-cli measure --plan pairs"};
  }
  if (kind.library != CallLibrary::nccl) {
    return {"they are not NCCL's, and the traces do not give their sizes",
            "test the hosts with predict-cli measure and check"};
  }
  if (kind.size_known < SizeKnown::roughly)
    return {"their sizes are not recorded", "record with record_shapes=True, and without CUDA graphs"};
  if (analysis.job.groups[kind.group].members != TracedGroup::Members::known) {
    return {"the traces do not say which ranks their groups have",
            "record all ranks, with a PyTorch of mid-2024 or later"};
  }
  if (!kind.is_complete) {
    return {"they take longer than expected, but may be waiting for ranks that have no trace of them",
            "give the traces of all ranks"};
  }
  return {"they take longer than expected, but are uneven or coalesced, which the model does not know",
          "test the hosts with predict-cli measure and check"};
}

/// The transfers that nothing shows to be fast enough. They prevent a pass if they take a part of the step worth
/// noting.
void add_unjudged_transfers(TraceAnalysis& analysis) {
  std::vector<Seconds> open(analysis.job.groups.size());
  std::map<Obstacle, Seconds> by_obstacle;
  bool has_grade = false;
  for (std::size_t index = 0; index < analysis.grades.size(); ++index) {
    const CallKind& kind = analysis.accounts.kinds[index];
    const TracedGroup& group = analysis.job.groups[kind.group];
    const auto [grade, healthy, by_like_groups] = analysis.grades[index];
    if (grade != KindGrade::not_judged && grade != KindGrade::not_shown) {
      has_grade = true;
    } else if (group.size != 1) {
      // Sends to unknown peers use different links, so the shortest says nothing of the others.
      const Seconds time =
          group.sends && !group.is_pair ? kind.in_kernels : (kind.mean_transfer - healthy) * kind.per_step;
      open[kind.group] += time;
      by_obstacle[obstacle_of(analysis, kind)] += time;
    }
  }
  const Seconds time = analysis.on_busiest_rank(open);
  if (has_grade && time < analysis.accounts.scale() * least_noted_share) {
    if (!by_obstacle.empty())
      analysis.coverage.gaps.push_back("the speed of some calls, which take " + cost_text(analysis, time));
    return;
  }
  Finding finding{Verdict::inconclusive, "not_judged", "", "no call of a known group can be set against the model"};
  if (!by_obstacle.empty()) {
    const auto [why, next] =
        std::ranges::max_element(by_obstacle, {}, [](const auto& entry) { return entry.second; })->first;
    finding.summary = fmt::format("the speed of some calls is not judged, and up to {} may be lost in them",
                                  cost_text(analysis, time));
    finding.causes = {{"a gap in the traces", CauseEvidence::seen, std::string{why}, std::string{next}}};
  }
  const bool has_failure = verdict_of(analysis.findings) == Verdict::fail;
  analysis.findings.insert(has_failure ? analysis.findings.end() : analysis.findings.begin(), std::move(finding));
}

void add_model_gaps(TraceAnalysis& analysis) {
  add_unjudged_transfers(analysis);
  bool tests_links = false;
  bool tests_network = false;
  std::optional<std::size_t> too_fast;
  bool is_impossible = false;
  for (std::size_t index = 0; index < analysis.grades.size(); ++index) {
    const std::optional<ExpectedCall>& expected = analysis.priced.expected[index];
    if (!expected || !expected->measures_links || analysis.grades[index].grade != KindGrade::good) continue;
    const CallKind& kind = analysis.accounts.kinds[index];
    tests_links = true;
    tests_network = tests_network || expected->crosses_network;
    const bool may_end_early =
        kind.collective == Collective::sendrecv || is_rooted(kind.collective.value_or(Collective::sendrecv));
    if (may_end_early || kind.size_known != SizeKnown::exactly || is_impossible) continue;
    if (kind.transfer * suspicious_speedup < expected->low) too_fast = index;
    is_impossible = kind.transfer * impossible_speedup < expected->low;
  }
  if (too_fast) {
    analysis.findings.push_back({is_impossible ? Verdict::inconclusive : Verdict::pass, "too_fast",
                                 group_text(analysis.job.groups[analysis.accounts.kinds[*too_fast].group]),
                                 fmt::format("a call of {} is far faster than the model expects. Check the scenario's "
                                             "links, and how many ranks share a node",
                                             format_size(analysis.accounts.kinds[*too_fast].size))});
  }
  if (!tests_links) {
    analysis.coverage.gaps.emplace_back(
        "the links' bandwidth, since no call that is judged is large enough to test it");
  } else if (!tests_network && analysis.hardware && analysis.hardware->scenario.cluster().network) {
    analysis.coverage.gaps.emplace_back("the network, since no large call that is judged crosses it");
  }
}

/// Without a scenario, a pass only says that no rank or group stands out. That takes all of them.
void add_gaps_without_model(TraceAnalysis& analysis) {
  analysis.coverage.gaps.emplace_back("whether the transfers are as fast as the hardware allows; give --scenario");
  const TracedJob& job = analysis.job;
  if (job.has_all_ranks() &&
      std::ranges::any_of(analysis.matching.calls, [](const MatchedCall& call) { return call.present > 1; }))
    return;
  analysis.findings.push_back(
      {Verdict::inconclusive, "not_judged", "",
       job.has_all_ranks()
           ? "no call can be followed across ranks, so there is nothing to compare"
           : "a kernel's time includes waiting for the ranks that have no trace here. Give the traces of all ranks, or "
             "--scenario, with which even one rank can show that the network is good enough"});
}

std::vector<Finding> faults_of_traces(const TraceAnalysis& analysis) {
  const TracedJob& job = analysis.job;
  std::vector<Finding> faults;
  if (!analysis.is_matched()) faults.push_back(unmatched_calls(analysis));
  std::vector<int> cut;
  for (const TracedRank& rank : job.ranks) {
    if (rank.is_cut_off) cut.push_back(rank.rank);
  }
  const Cause bad_copy{"a job or a copy that ended early, or a full disk", CauseEvidence::typical,
                       "the profiler writes its file last", "copy the file again, or record again"};
  if (!cut.empty()) {
    faults.push_back({Verdict::inconclusive,
                      "truncated",
                      ranks_text(cut),
                      "the trace is cut off or damaged, and its figures are those of what could be read",
                      {bad_copy}});
  }
  if (job.lost_files > 0 && !job.has_all_ranks()) {
    faults.push_back(
        {Verdict::inconclusive,
         "truncated",
         "",
         fmt::format("some ranks have no trace, and nothing could be read from {}", counted(job.lost_files, "file")),
         {bad_copy}});
  }
  if (analysis.accounts.kinds.empty()) {
    faults.push_back({Verdict::inconclusive, "empty", "",
                      "the traces have no communication kernel. Record whole steps of a job on several GPUs"});
  } else if (!job.has_times()) {
    faults.push_back({Verdict::inconclusive, "no_times", "",
                      "NCCL's log gives the mix of calls, but not their times. To judge those, record with the PyTorch "
                      "profiler or NCCL Inspector"});
  }
  if (analysis.is_other_gpu) {
    faults.push_back({Verdict::inconclusive, "other_gpu", "",
                      "the traces are of another generation of GPU than the scenario, so no speed is judged by it. "
                      "Give the job's own hardware first, and other hardware as a second --scenario"});
  }
  return faults;
}

}  // namespace

void add_trace_gaps(TraceAnalysis& analysis) {
  const TracedJob& job = analysis.job;
  if (analysis.is_matched() && job.has_times() && !analysis.accounts.kinds.empty() && !analysis.is_other_gpu) {
    if (analysis.hardware) {
      add_model_gaps(analysis);
    } else {
      add_gaps_without_model(analysis);
    }
  }
  const std::vector<Finding> faults = faults_of_traces(analysis);
  analysis.findings.insert(analysis.findings.begin(), faults.begin(), faults.end());

  std::vector<std::string>& gaps = analysis.coverage.gaps;
  const std::optional<Seconds> noticed = analysis.lateness.noticed;
  gaps.push_back(
      noticed ? fmt::format("a rank that is late by less than {}, or only now and then", cost_text(analysis, *noticed))
              : "late ranks, since that takes several calls of ranks that do the same work");
  if (noticed && job.steps < 2)
    gaps.emplace_back("a rank that is late in only some calls of a step; that takes several marked steps");
  if (noticed && !job.has_all_ranks()) gaps.emplace_back("whether the ranks without a trace are late");
}

}  // namespace ringside
