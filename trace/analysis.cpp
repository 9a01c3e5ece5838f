#include "trace/analysis.hpp"

#include <algorithm>
#include <cmath>

#include "core/statistics.hpp"
#include "trace/thresholds.hpp"

namespace ringside {
namespace {

bool is_other_gpu(const TracedJob& job, const Scenario& scenario) {
  const auto& presets = scenario.asked.cluster->description().presets;
  const GpuPreset* traced = presets != nullptr ? presets->find(job.gpu) : nullptr;
  // Names often leave out whether a GPU is a card or a module, so only the generation is sure.
  return traced != nullptr && traced->generation != scenario.cluster().host.generation;
}

GradedKind grade_by_model(const TraceAnalysis& analysis, const CallKind& kind, const ExpectedCall& expected) {
  if (analysis.job.groups[kind.group].members != TracedGroup::Members::known || analysis.is_other_gpu) return {};
  const Tolerance& limits = expected.tolerance;
  const double slowness = std::log(kind.transfer / expected.time);
  if (slowness <= limits.doubt) {
    // Most of its calls are quick, but some are far from it.
    const bool has_spikes = limits.failure && std::log(kind.mean_transfer / expected.time) > *limits.failure;
    return {has_spikes ? KindGrade::doubtful : KindGrade::good, expected.time};
  }
  if (!kind.is_complete) return {KindGrade::not_shown, expected.time};
  if (kind.size_known != SizeKnown::exactly) return {};
  const bool fails = limits.failure && slowness > *limits.failure && kind.samples > 1;
  return {fails ? KindGrade::slow : KindGrade::doubtful, expected.time};
}

/// Groups of one shape that make the same call are each other's yardstick, with or without a model.
void grade_by_like_groups(TraceAnalysis& analysis) {
  const std::vector<CallKind>& kinds = analysis.accounts.kinds;
  std::map<std::tuple<std::optional<Collective>, Bytes, int, int, int>, std::vector<std::size_t>> alike;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    const CallKind& kind = kinds[index];
    const TracedGroup& group = analysis.job.groups[kind.group];
    const std::optional<ExpectedCall>& expected = analysis.priced.expected[index];
    if (kind.is_complete && kind.samples > 1 && kind.size_known == SizeKnown::exactly &&
        kind.size >= least_size_for_links && (!group.sends || expected)) {
      alike[{kind.collective, kind.size, group.size, group.stride().value_or(0), expected ? expected->nodes : 0}]
          .push_back(index);
    }
  }
  for (auto& [shape, indices] : alike) {
    std::ranges::sort(indices, {}, [&](std::size_t index) { return kinds[index].transfer; });
    const CallKind& usual = kinds[indices[(indices.size() - 1) / 2]];
    for (const std::size_t index : indices) {
      const CallKind& kind = kinds[index];
      const double company =
          std::log1p(slowdown_beside_compute * std::max(0.0, kind.beside_compute - usual.beside_compute)) +
          std::log1p(std::max(0.0, kind.beside_traffic - usual.beside_traffic));
      GradedKind& graded = analysis.grades[index];
      if (graded.grade == KindGrade::slow ||
          !(std::log(kind.transfer / usual.transfer) > slowness_among_like_groups + company))
        continue;
      // It fails only if the model doubts it too.
      graded = {graded.grade == KindGrade::doubtful ? KindGrade::slow : KindGrade::doubtful, usual.transfer, true};
    }
  }
}

void grade_kinds(TraceAnalysis& analysis) {
  const std::vector<CallKind>& kinds = analysis.accounts.kinds;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    if (const auto& expected = analysis.priced.expected[index])
      analysis.grades[index] = grade_by_model(analysis, kinds[index], *expected);
  }
  grade_by_like_groups(analysis);
  if (std::ranges::any_of(analysis.grades, [](const GradedKind& kind) { return kind.grade != KindGrade::not_judged; }))
    analysis.saving = analysis.on_busiest_rank(savings_of_groups(analysis));
}

Repricing reprice(const TraceAnalysis& analysis, TraceHardware hardware, Warnings& warnings) {
  const std::vector<CallKind>& kinds = analysis.accounts.kinds;
  const auto gpus_of_node = [](const TraceHardware& each) { return each.scenario.cluster().host.gpus_per_node; };
  const bool has_same_hosts = analysis.hardware && gpus_of_node(*analysis.hardware) == gpus_of_node(hardware);
  PricedJob priced = price_calls(analysis.job, kinds, hardware, has_same_hosts, warnings);
  Repricing repricing{std::move(hardware), std::move(priced), has_same_hosts};
  struct Totals {
    Seconds before;
    Seconds after;
    Seconds exposed_change;
  };
  std::vector<Totals> of_rank(analysis.job.ranks.size());
  Seconds all;
  Seconds with_price;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    const CallKind& kind = kinds[index];
    const std::vector<int>& ranks = analysis.matching.ranks_of_group[kind.group];
    const auto& before = analysis.priced.expected[index];
    const auto& after = repricing.priced.expected[index];
    all += kind.in_kernels * static_cast<double>(ranks.size());
    if (!before || !after) continue;
    with_price += kind.in_kernels * static_cast<double>(ranks.size());
    const Seconds measured = kind.mean_transfer * kind.per_step;
    const double exposed = measured > Seconds{} ? std::min(1.0, kind.exposed_transfer / measured) : 1;
    for (const int rank : ranks) {
      of_rank[rank].before += before->time * kind.per_step;
      of_rank[rank].after += after->time * kind.per_step;
      of_rank[rank].exposed_change += (after->time - before->time) * kind.per_step * exposed;
    }
  }
  const Totals busiest = std::ranges::max(of_rank, {}, [](const Totals& rank) { return rank.before + rank.after; });
  repricing.before = busiest.before;
  repricing.after = busiest.after;
  repricing.least_change = busiest.exposed_change;
  // Faster transfers cannot save more than the step now spends on them alone.
  const StepAccount& step = analysis.accounts.mean;
  repricing.most_change = busiest.after - busiest.before;
  if (analysis.job.has_times()) {
    repricing.most_change =
        std::max(repricing.most_change,
                 std::min(busiest.exposed_change, Seconds{} - step.transfer.exposed - step.unsplit.exposed));
  }
  repricing.priced_share = all > Seconds{} ? with_price / all : 1;
  return repricing;
}

}  // namespace

Seconds TraceAnalysis::on_busiest_rank(std::span<const Seconds> of_group) const {
  std::vector<Seconds> of_rank(job.ranks.size());
  for (std::size_t group = 0; group < of_group.size(); ++group) {
    for (const int rank : matching.ranks_of_group[group]) of_rank[rank] += of_group[group];
  }
  return std::ranges::max(of_rank);
}

std::string TraceAnalysis::host_of(int rank) const {
  const auto traced = std::ranges::lower_bound(job.ranks, rank, {}, &TracedRank::rank);
  if (traced != job.ranks.end() && traced->rank == rank && !traced->host.empty()) return traced->host;
  return hardware ? hardware->scenario.cluster().names.name(priced.gpus[rank].host) : "";
}

std::vector<Seconds> savings_of_groups(const TraceAnalysis& analysis) {
  std::vector<Seconds> excess(analysis.job.groups.size());
  std::vector<Seconds> exposed(excess.size());
  for (std::size_t index = 0; index < analysis.grades.size(); ++index) {
    const CallKind& kind = analysis.accounts.kinds[index];
    // A hidden call that is slow holds up those behind it, so any exposed call of the group may gain.
    exposed[kind.group] += kind.exposed_transfer;
    if (const GradedKind& graded = analysis.grades[index]; graded.grade >= KindGrade::doubtful)
      excess[kind.group] += std::max(Seconds{}, kind.mean_transfer - graded.healthy) * kind.per_step;
  }
  std::ranges::transform(excess, exposed, excess.begin(),
                         [](Seconds first, Seconds second) { return std::min(first, second); });
  return excess;
}

TraceAnalysis analyse(TracedJob job, std::optional<TraceHardware> hardware, std::optional<TraceHardware> other_hardware,
                      Warnings& warnings) {
  TraceAnalysis analysis{.job = std::move(job), .hardware = std::move(hardware)};
  analysis.matching = match_calls(analysis.job);
  analysis.accounts = account_for(analysis.job, analysis.matching);
  const std::vector<CallKind>& kinds = analysis.accounts.kinds;
  if (analysis.hardware) {
    analysis.priced = price_calls(analysis.job, kinds, *analysis.hardware, true, warnings);
    analysis.is_other_gpu = is_other_gpu(analysis.job, analysis.hardware->scenario);
  }
  analysis.priced.expected.resize(kinds.size());
  analysis.grades.resize(kinds.size());
  if (analysis.is_matched() && analysis.job.has_times()) {
    grade_kinds(analysis);
    analysis.lateness = find_lateness(analysis.job, analysis.matching, analysis.accounts);
  }
  if (other_hardware) analysis.repricing = reprice(analysis, *std::move(other_hardware), warnings);
  add_trace_findings(analysis);
  // That nothing would be saved holds only if all that matters was judged.
  if (analysis.saving == Seconds{} && std::ranges::count(analysis.findings, "not_judged", &Finding::kind) > 0)
    analysis.saving.reset();
  return analysis;
}

}  // namespace ringside
