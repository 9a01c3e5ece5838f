// What `trace` reports: gaps in the traces, and then each loss with its cost and what to do about it.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/name_ranges.hpp"
#include "core/percent.hpp"
#include "core/rounded.hpp"
#include "trace/analysis.hpp"
#include "trace/thresholds.hpp"
#include "trace/trace_gaps.hpp"

namespace ringside {
namespace {

std::string rate_text(const TraceAnalysis& analysis, const CallKind& kind, Seconds time) {
  const int ranks = analysis.job.groups[kind.group].size;
  return rounded(
      in_gigabytes_per_second(bus_bandwidth(kind.collective.value_or(Collective::sendrecv), kind.size, time, ranks)));
}

std::vector<std::string> hosts_of_ranks(const TraceAnalysis& analysis, std::span<const int> ranks) {
  std::set<std::string> unique;
  for (const int rank : ranks) unique.insert(analysis.host_of(rank));
  unique.erase("");
  std::vector<std::string> hosts{unique.begin(), unique.end()};
  std::ranges::sort(hosts, naturally_less);
  return hosts;
}

std::string ranks_on_hosts(const TraceAnalysis& analysis, std::span<const int> ranks) {
  const std::vector<std::string> hosts = hosts_of_ranks(analysis, ranks);
  // Ringside's own numbers would not help to find them.
  std::vector<std::string> processes;
  const TracedJob& job = analysis.job;
  for (const int rank : job.has_own_numbers&& job.format != TraceFormat::kineto ? ranks : std::span<const int>{}) {
    if (rank < std::ssize(job.ranks)) processes.push_back(std::to_string(job.ranks[rank].process));
  }
  return ranks_text(ranks) + (processes.empty() ? "" : " (process " + abridged(processes) + ")") +
         (hosts.empty() ? "" : " on " + brief_ranges(hosts));
}

std::vector<Cause> causes_of_slow_group(const TraceAnalysis& analysis, std::size_t worst,
                                        std::span<const std::string> hosts) {
  const std::optional<ExpectedCall>& expected = analysis.priced.expected[worst];
  const std::string list = hosts.empty() ? "HOSTS" : fmt::format("'{}'", fmt::join(as_ranges(hosts), ","));
  const bool is_on_one_node = expected && expected->nodes == 1;
  Cause link{
      is_on_one_node ? "a slow link between the GPUs of the host" : "a slow link, NIC or switch",
      CauseEvidence::typical, "even the rank that comes last takes that long, so the time is not spent waiting",
      is_on_one_node
          ? fmt::format(
                "predict-cli measure SCENARIO --hosts {} -o runs.json, and then predict-cli check SCENARIO runs.json",
                list)
          : fmt::format("predict-cli measure SCENARIO --plan pairs --hosts {} -o pairs.json, and then predict-cli "
                        "locate pairs.json",
                        list)};
  if (analysis.grades[worst].by_like_groups) return {link};
  return {link,
          {"the job's settings of NCCL, or its container", CauseEvidence::typical,
           "traces do not record a fallback to sockets, or a limit on channels",
           "run the job with NCCL_DEBUG=INFO, and give that log to predict-cli check"}};
}

Finding slow_group(const TraceAnalysis& analysis, std::size_t worst, Seconds saving) {
  const CallKind& kind = analysis.accounts.kinds[worst];
  const GradedKind& graded = analysis.grades[worst];
  const TracedGroup& group = analysis.job.groups[kind.group];
  const Seconds time = std::max(kind.transfer, kind.mean_transfer);
  Finding finding{
      graded.grade == KindGrade::slow ? Verdict::fail : Verdict::inconclusive, "slow_group",
      group.ranks.empty() ? group_text(group) : ranks_on_hosts(analysis, group.ranks),
      fmt::format("{} of {} takes {} on average ({} GB/s), where {} {} ({} GB/s). That costs up to {}",
                  collective_names[kind.collective.value_or(Collective::sendrecv)], format_size(kind.size),
                  rounded(time), rate_text(analysis, kind, time),
                  graded.by_like_groups ? "other groups of its shape take" : "the model expects",
                  rounded(graded.healthy), rate_text(analysis, kind, graded.healthy), cost_text(analysis, saving))};
  if (saving <= Seconds{}) finding.summary += ", since compute hides it today";
  finding.hosts = hosts_of_ranks(analysis, group.ranks);
  finding.causes = causes_of_slow_group(analysis, worst, finding.hosts);
  finding.lost = saving;
  return finding;
}

/// One for the groups of each shape.
void add_slow_groups(TraceAnalysis& analysis) {
  const std::vector<CallKind>& kinds = analysis.accounts.kinds;
  const auto severity = [&](std::size_t index) {
    const GradedKind& graded = analysis.grades[index];
    return std::pair{graded.grade, (kinds[index].mean_transfer - graded.healthy) * kinds[index].per_step};
  };
  // The two directions between a pair of ranks count as one group.
  const std::vector<TracedGroup>& groups = analysis.job.groups;
  std::map<std::vector<int>, int> first_of_pair;
  const auto merged = [&](int group) {
    return groups[group].is_pair ? first_of_pair.try_emplace(groups[group].ranks, group).first->second : group;
  };
  std::map<int, std::size_t> worst_of_group;
  std::map<int, Seconds> excess_of_group;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    if (analysis.grades[index].grade < KindGrade::doubtful) continue;
    const int group = merged(kinds[index].group);
    std::size_t& worst = worst_of_group.try_emplace(group, index).first->second;
    if (severity(index) > severity(worst)) worst = index;
    excess_of_group[group] += severity(index).second;
  }
  std::vector<Seconds> savings(groups.size());
  for (int group = 0; const Seconds saving : savings_of_groups(analysis)) savings[merged(group++)] += saving;
  std::map<std::pair<int, int>, std::vector<Finding>> by_shape;
  for (const auto& [number, worst] : worst_of_group) {
    if (analysis.grades[worst].grade == KindGrade::doubtful &&
        excess_of_group[number] < analysis.accounts.scale() * least_noted_share)
      continue;
    const TracedGroup& group = analysis.job.groups[number];
    by_shape[{group.size, group.stride().value_or(0)}].push_back(slow_group(analysis, worst, savings[number]));
  }
  for (auto& [shape, findings] : by_shape) {
    std::ranges::stable_sort(findings, std::greater{},
                             [](const Finding& each) { return std::pair{each.verdict, each.lost}; });
    Finding& first = analysis.findings.emplace_back(std::move(findings.front()));
    first.alike.assign(findings.begin() + 1, findings.end());
    for (Finding& each : first.alike) each.causes.clear();
    if (!first.alike.empty()) first.summary += fmt::format(". It is the worst of {} such groups", findings.size());
  }
}

std::vector<Cause> causes_of_lateness(const TraceAnalysis& analysis, const LateRank& late) {
  Cause gpu{
      "a slow GPU, or more work than the others have", CauseEvidence::typical, "the traces have no compute to tell by",
      "check the GPU's clocks and temperature with nvidia-smi -q -d PERFORMANCE or amd-smi metric, and compare the "
      "ranks' batches"};
  Cause cpu{"its CPU side: loading data, logging, or a shared or distant core", CauseEvidence::typical, gpu.evidence,
            "open the trace beside another rank's, and see what the CPU does while the GPU is idle"};
  if (!analysis.job.has_compute()) return {gpu, cpu};
  const bool is_gpu = late.extra_compute * 2 >= late.lateness;
  Cause& cause = is_gpu ? gpu : cpu;
  cause.basis = CauseEvidence::seen;
  cause.evidence = is_gpu ? fmt::format("its kernels run {} longer than the others'", rounded(late.extra_compute))
                          : fmt::format("its GPU is idle for {} longer than the others",
                                        rounded(late.lateness - late.extra_compute));
  return {cause};
}

/// One for each host.
void add_stragglers(TraceAnalysis& analysis) {
  std::map<std::string, std::vector<const LateRank*>> by_host;
  for (const LateRank& late : analysis.lateness.stragglers)
    by_host[analysis.host_of(analysis.job.ranks[late.index].rank)].push_back(&late);
  for (const auto& [host, lates] : by_host) {
    std::vector<int> ranks;
    for (const LateRank* late : lates) ranks.push_back(analysis.job.ranks[late->index].rank);
    std::ranges::sort(ranks);
    const LateRank& latest = *lates.front();
    // The Inspector shows no step, but its time stamps can show that the lateness hardly matters.
    const TracedRank& traced = analysis.job.ranks[latest.index];
    const bool matters = latest.lateness * analysis.job.steps_of(traced) >= traced.logged_span * least_lateness;
    analysis.findings.push_back(
        {.verdict = matters ? Verdict::fail : Verdict::pass,
         .kind = "straggler",
         .job = ranks_on_hosts(analysis, ranks),
         .summary = fmt::format("the other ranks wait for {} again and again. That costs up to {}",
                                ranks.size() == 1 ? "it" : "them", cost_text(analysis, latest.lateness)),
         .causes = causes_of_lateness(analysis, latest),
         .lost = latest.lateness});
  }
}

void add_note(TraceAnalysis& analysis, const char* kind, Seconds lost, std::string summary, Cause cause,
              std::string job = "") {
  if (lost <= Seconds{} || lost < analysis.accounts.scale() * least_noted_share) return;
  analysis.findings.push_back(
      {.kind = kind, .job = std::move(job), .summary = std::move(summary), .causes = {std::move(cause)}, .lost = lost});
}

void add_imbalance(TraceAnalysis& analysis) {
  const std::optional<HeavyStage>& stage = analysis.lateness.heavy_stage;
  if (!stage) return;
  add_note(analysis, "imbalance", stage->excess,
           fmt::format("the other stages of the pipeline wait for this one. Even stages would save up to {}",
                       cost_text(analysis, stage->excess)),
           {"an imbalance in how the model is split", CauseEvidence::typical,
            stage->ranks.size() > 1 ? "the stage is late as a whole, and not one GPU of it"
                                    : "with one rank in the stage, a slow GPU would look the same",
            "move layers from this stage to the others"},
           ranks_text(stage->ranks));
}

Cause cause_of_waiting(const TraceAnalysis& analysis) {
  if (!analysis.job.has_all_ranks()) {
    return {"a late rank that has no trace here", CauseEvidence::typical, "it may hold up the ranks that do",
            "give the traces of all ranks"};
  }
  if (std::ranges::any_of(analysis.job.groups, &TracedGroup::sends)) {
    return {"the pipeline's bubble", CauseEvidence::typical, "stages wait while it fills and drains",
            "use more micro-batches, or interleave the stages"};
  }
  const auto& waited_for = analysis.accounts.waited_for;
  const auto most = std::ranges::max_element(waited_for, {}, [](const auto& entry) { return entry.second; });
  if (most != waited_for.end() && analysis.lateness.stragglers.empty() &&
      most->second * 2 > analysis.accounts.mean.waiting.total) {
    return {fmt::format("rank {} is late now and then, or is one of many late ranks", most->first), CauseEvidence::seen,
            "it comes last in the calls that have most of the waiting",
            fmt::format("see what rank {} does before those calls, which --calls lists; or record more steps",
                        most->first)};
  }
  return {"uneven steps", CauseEvidence::typical,
          "batches of different lengths, data loading and garbage collection delay one rank after another",
          "even out the batches, or record more steps"};
}

/// The waiting that no finding so far explains.
void add_waiting(TraceAnalysis& analysis) {
  Seconds rest = analysis.accounts.mean.waiting.exposed - analysis.accounts.start_up.exposed;
  for (const Finding& finding : analysis.findings) rest = rest - finding.lost.value_or(Seconds{});
  add_note(analysis, "waiting", rest,
           fmt::format("ranks wait for each other for {}{}", cost_text(analysis, rest),
                       analysis.findings.empty() ? "" : " more"),
           cause_of_waiting(analysis));
}

void add_call_patterns(TraceAnalysis& analysis) {
  const TracedJob& job = analysis.job;
  double tiny_calls = 0;
  Seconds tiny;
  Seconds tiny_with_waiting;
  std::map<Collective, Seconds> bare;
  Seconds all_bare;
  for (std::size_t index = 0; index < analysis.grades.size(); ++index) {
    const CallKind& kind = analysis.accounts.kinds[index];
    const double share = static_cast<double>(analysis.matching.ranks_of_group[kind.group].size()) /
                         static_cast<double>(job.ranks.size());
    const std::optional<ExpectedCall>& expected = analysis.priced.expected[index];
    // What a slow group adds has its own finding.
    const GradedKind& graded = analysis.grades[index];
    const Seconds exposed = graded.grade >= KindGrade::not_shown
                                ? std::min(kind.exposed_transfer, graded.healthy * kind.per_step)
                                : kind.exposed_transfer;
    if (kind.size_known >= SizeKnown::roughly ? kind.size < tiny_call_size : kind.transfer < tiny_call_time) {
      tiny_calls += kind.per_step * share;
      const Seconds predicted = job.has_times() || !expected ? Seconds{} : expected->time * kind.per_step;
      tiny += (exposed + predicted) * share;
      tiny_with_waiting += (kind.in_kernels + predicted) * share;
    } else if (kind.collective && (kind.is_complete || kind.size_known != SizeKnown::no)) {
      bare[*kind.collective] += exposed * share;
      all_bare += exposed * share;
    }
  }
  if (tiny_calls >= many_tiny_calls && tiny_with_waiting > analysis.accounts.scale() * least_noted_share) {
    analysis.findings.push_back(
        {.kind = "tiny_calls",
         .summary = fmt::format(
             "{} calls {} are so small that their time is latency. That {} {}{}", rounded(tiny_calls),
             per_step_text(job), job.has_times() ? "costs" : "is predicted to cost", cost_text(analysis, tiny),
             job.has_times() ? ", and " + rounded(tiny_with_waiting) + " with the waiting in them" : ""),
         .causes = {{"a call for each tensor or layer", CauseEvidence::typical,
                     "a faster network would hardly help them",
                     "merge the tiny calls: larger buckets or batches, fewer reductions of metrics and batch norms"}},
         .lost = tiny});
  }
  if (!job.has_compute() || bare.empty()) return;
  const Collective most = std::ranges::max_element(bare, {}, [](const auto& entry) { return entry.second; })->first;
  const Seconds hideable = std::min(all_bare, analysis.accounts.mean.compute);
  add_note(
      analysis, "not_overlapped", hideable,
      fmt::format("transfers run with no compute beside them, {} most of all. Overlapping them would save up to {}",
                  collective_names[most], cost_text(analysis, hideable)),
      {"calls that the next kernel waits for", CauseEvidence::typical, "the GPU does nothing else meanwhile",
       "turn on the framework's overlap or prefetch, or make the calls with async_op=True"});
}

}  // namespace

void add_trace_findings(TraceAnalysis& analysis) {
  add_slow_groups(analysis);
  add_stragglers(analysis);
  add_imbalance(analysis);
  if (analysis.is_matched()) {
    add_waiting(analysis);
    add_call_patterns(analysis);
  }
  std::ranges::stable_sort(analysis.findings, std::greater{}, &Finding::lost);
  add_trace_gaps(analysis);
}

std::string ranks_text(std::span<const int> ranks) {
  if (ranks.size() == 1) return fmt::format("rank {}", ranks.front());
  const TracedGroup group{.ranks = {ranks.begin(), ranks.end()}};
  if (ranks.size() > 4 && group.stride() > 1)
    return fmt::format("ranks {},{},...,{}", ranks[0], ranks[1], ranks.back());
  return "ranks " + number_ranges(ranks);
}

std::string group_text(const TracedGroup& group) {
  if (group.members == TracedGroup::Members::known) return ranks_text(group.ranks);
  if (group.members == TracedGroup::Members::assumed) return ranks_text(group.ranks) + " (assumed)";
  return group.size > 0 ? fmt::format("some {} ranks", group.size) : "unknown ranks";
}

const char* per_step_text(const TracedJob& job) { return job.steps > 0 ? "a step" : "in the trace"; }

std::string cost_text(const TraceAnalysis& analysis, Seconds time) {
  const Seconds step = analysis.accounts.mean.step;
  return fmt::format("{} {}{}", rounded(time), per_step_text(analysis.job),
                     step > Seconds{} ? " (" + percent(time / step) + ")" : "");
}

}  // namespace ringside
