#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/trace/trace_report.hpp"

namespace ringside {
namespace {

Cell time_cell(Seconds time, bool is_known = true) { return is_known ? Cell{in_microseconds(time)} : Cell{}; }

Cell collective_cell(std::optional<Collective> collective) {
  return std::string{collective ? collective_names[*collective] : "unknown"};
}

Cell size_cell(Bytes size, SizeKnown known) { return known >= SizeKnown::roughly ? Cell{whole_bytes(size)} : Cell{}; }

/// Over the whole trace, in a step or not.
struct KernelTotals {
  std::int64_t calls = 0;
  std::int64_t without_size = 0;
  Seconds time;
  std::map<Collective, Bytes> bytes;
};

KernelTotals totals_of(const TracedRank& rank, bool of_nccl) {
  KernelTotals totals;
  for (const TracedCall& call : rank.calls) {
    if ((call.library == CallLibrary::nccl) != of_nccl) continue;
    ++totals.calls;
    totals.time += call.duration;
    if (call.collective && call.size_known >= SizeKnown::roughly) {
      totals.bytes[*call.collective] += call.size;
    } else {
      ++totals.without_size;
    }
  }
  return totals;
}

Cell bytes_cell(const KernelTotals& totals) {
  Table table{.columns = {{"collective"}, {"bytes"}}};
  for (const auto& [collective, size] : totals.bytes)
    table.rows.push_back({collective_cell(collective), whole_bytes(std::min(size, Bytes{9e18}))});
  return std::make_shared<const Table>(std::move(table));
}

void untitle_empty_columns(Table& table) {
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const auto is_blank = [&](const std::vector<Cell>& row) {
      const auto* number = std::get_if<double>(&row[column]);
      return std::holds_alternative<std::monostate>(row[column]) || (number != nullptr && *number == 0);
    };
    if (std::ranges::all_of(table.rows, is_blank)) table.columns[column].title.clear();
  }
}

}  // namespace

std::vector<PooledKind> pooled_kinds(const TraceAnalysis& analysis) {
  const std::vector<CallKind>& kinds = analysis.accounts.kinds;
  using Likeness = std::tuple<KindGrade, CallLibrary, std::optional<Collective>, Bytes, SizeKnown, bool, int, int, int>;
  std::map<Likeness, std::vector<std::size_t>> alike;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    const CallKind& kind = kinds[index];
    const TracedGroup& group = analysis.job.groups[kind.group];
    const std::optional<ExpectedCall>& expected = analysis.priced.expected[index];
    alike[{analysis.grades[index].grade, kind.library, kind.collective, kind.size, kind.size_known, kind.is_complete,
           group.size, group.stride().value_or(0), expected ? expected->nodes : 0}]
        .push_back(index);
  }
  std::vector<PooledKind> pooled;
  for (auto& [likeness, indices] : alike) {
    std::ranges::stable_sort(indices, {}, [&](std::size_t index) { return kinds[index].transfer; });
    const std::size_t shown = indices[(indices.size() - 1) / 2];
    const std::optional<ExpectedCall>& expected = analysis.priced.expected[shown];
    const Seconds each = analysis.job.has_times() || !expected ? kinds[shown].mean_transfer : expected->time;
    pooled.push_back({shown, static_cast<int>(indices.size()), each * kinds[shown].per_step});
  }
  std::ranges::stable_sort(pooled, std::greater{}, [&](const PooledKind& each) {
    return std::tuple{analysis.grades[each.shown].grade >= KindGrade::doubtful, each.weight,
                      kinds[each.shown].size * kinds[each.shown].per_step};
  });
  return pooled;
}

std::vector<int> ranks_to_show(const TraceAnalysis& analysis, std::size_t most) {
  std::set<int> shown;
  for (const LateRank& late : analysis.lateness.stragglers) {
    if (shown.size() < most / 2) shown.insert(late.index);
  }
  const std::size_t count = analysis.job.ranks.size();
  const std::size_t others = count <= most ? count : most - shown.size();
  for (std::size_t place = 0; place < others; ++place) shown.insert(static_cast<int>(place * count / others));
  return {shown.begin(), shown.end()};
}

Table traced_ranks_table(const TraceAnalysis& analysis) {
  const TracedJob& job = analysis.job;
  Table table{.key = "ranks",
              .title = fmt::format("Ranks, {}; communication counts where no compute hides it",
                                   job.steps > 0 ? "in a step" : "in the whole trace"),
              .columns = {{"rank", "rank"},
                          {"host", "host"},
                          {"calls"},
                          {"communication_us"},
                          {"exposed_us"},
                          {"calls_without_size"},
                          {"bytes_by_collective"},
                          {"other_calls"},
                          {"other_communication_us"},
                          {"steps"},
                          {"mean_step_us"},
                          {"cut_off"},
                          {"step_us", "step", "us", 0},
                          {"step_compute_us", "compute", "us", 0},
                          {"step_transfer_us", "transfer", "us", 0},
                          {"step_waiting_us", "waiting", "us", 0},
                          {"step_unsplit_us", "transfer or waiting", "us", 0},
                          {"step_other_libraries_us", "vLLM, DeepEP", "us", 0},
                          {"step_idle_us", "idle", "us", 0}},
              .in_text = job.has_times()};
  const bool is_timed = job.has_times();
  for (std::size_t index = 0; index < job.ranks.size(); ++index) {
    const TracedRank& rank = job.ranks[index];
    const StepAccount& step = analysis.accounts.ranks[index];
    const KernelTotals nccl = totals_of(rank, true);
    const KernelTotals others = totals_of(rank, false);
    table.rows.push_back({std::int64_t{rank.rank}, unless_empty(analysis.host_of(rank.rank)), nccl.calls,
                          time_cell(nccl.time, is_timed), time_cell(rank.nccl_alone, rank.has_clock), nccl.without_size,
                          bytes_cell(nccl), others.calls, time_cell(others.time, is_timed), std::int64_t{rank.steps},
                          time_cell(rank.on_cpu / std::max(1, rank.steps), rank.steps > 0), rank.is_cut_off,
                          time_cell(step.step, rank.has_clock), time_cell(step.compute, job.has_compute()),
                          time_cell(step.transfer.exposed, is_timed), time_cell(step.waiting.exposed, is_timed),
                          time_cell(step.unsplit.exposed, is_timed), time_cell(step.other_libraries.exposed, is_timed),
                          time_cell(step.idle(), job.has_compute())});
  }
  untitle_empty_columns(table);
  return table;
}

Table call_kinds_table(const TraceAnalysis& analysis) {
  const TracedJob& job = analysis.job;
  Table table{.key = "kinds",
              .title = "Kinds of call",
              .columns = {{"library"},
                          {"collective", "collective"},
                          {"size_bytes", "size", "B"},
                          {"group", "group"},
                          {"group_size"},
                          {"groups"},
                          {"calls_per_step", "calls", job.steps > 0 ? "a step" : "in all", 1},
                          {"is_upper_bound"},
                          {"transfer_us", "transfer", "us", 1},
                          {"busbw_GBps", "busbw", "GB/s"},
                          {"expected_us", "expected", "us", 1},
                          {"expected_us_low"},
                          {"expected_us_high"},
                          {"algorithm"},
                          {"bottleneck"},
                          {"groups_at_once"},
                          {"beside_compute_percent", "beside compute", "%", 0},
                          {"other_hardware_us", "other hardware", "us", 1},
                          {"grade", job.has_times() ? "grade" : ""}}};
  for (const PooledKind& pooled : pooled_kinds(analysis)) {
    const CallKind& kind = analysis.accounts.kinds[pooled.shown];
    const TracedGroup& group = job.groups[kind.group];
    const bool has_rate =
        kind.collective && kind.size_known >= SizeKnown::roughly && group.size > 1 && kind.transfer > Seconds{};
    std::vector<Cell>& row = table.rows.emplace_back(std::vector<Cell>{
        std::string{call_library_names[kind.library]}, collective_cell(kind.collective),
        size_cell(kind.size, kind.size_known),
        group_text(group) + (pooled.groups > 1 ? fmt::format(" and {} like it", pooled.groups - 1) : ""),
        group.size > 0 ? Cell{std::int64_t{group.size}} : Cell{}, std::int64_t{pooled.groups}, kind.per_step,
        !kind.is_complete, time_cell(kind.transfer, job.has_times()),
        has_rate ? Cell{in_gigabytes_per_second(bus_bandwidth(*kind.collective, kind.size, kind.transfer, group.size))}
                 : Cell{}});
    if (const std::optional<ExpectedCall>& expected = analysis.priced.expected[pooled.shown]) {
      row.insert(row.end(), {time_cell(expected->time), time_cell(expected->low), time_cell(expected->high),
                             expected->algorithm, expected->limit, std::int64_t{expected->groups_at_once}});
    }
    row.resize(table.columns.size() - 3);
    const auto elsewhere = analysis.repricing ? analysis.repricing->priced.expected[pooled.shown] : std::nullopt;
    row.insert(row.end(), {job.has_compute() ? Cell{100 * kind.beside_compute} : Cell{},
                           elsewhere ? time_cell(elsewhere->time) : Cell{},
                           std::string{kind_grade_names[analysis.grades[pooled.shown].grade]}});
    if (kind.library != CallLibrary::nccl) table.columns.front().title = "library";
  }
  untitle_empty_columns(table);
  if (job.has_times())
    table.notes = {"transfer: measured, the median over the calls of the shortest kernel among the group's ranks"};
  if (job.has_times() && !std::ranges::all_of(analysis.accounts.kinds, &CallKind::is_complete)) {
    table.notes.emplace_back(
        "  Where ranks have no trace of a call it is the shortest kernel of all, and so only an upper bound");
  }
  if (analysis.hardware)
    table.notes.emplace_back("expected: predicted, with like groups running at once and an allowance for compute");
  return table;
}

Table traced_calls_table(const TraceAnalysis& analysis, bool stamps_as_text) {
  Table table{.key = "calls",
              .title = "Calls",
              .columns = {{"rank", "rank"},
                          {"index", "index"},
                          {"step", "step"},
                          {"library", "library"},
                          {"collective", "collective"},
                          {"size_bytes", "size", "B"},
                          {"group", "group"},
                          {"ts_us", "start", "us", 3},
                          {"dur_us", "duration", "us", 3},
                          {"waiting_us", "waiting", "us", 3},
                          {"last_rank", "last rank"}}};
  std::vector<std::string> groups;
  std::ranges::transform(analysis.job.groups, std::back_inserter(groups), group_text);
  const auto number_cell = [](int number) { return number == no_index ? Cell{} : Cell{std::int64_t{number}}; };
  for (const TracedRank& rank : analysis.job.ranks) {
    std::map<CallLibrary, std::int64_t> counts;
    for (const TracedCall& call : rank.calls) {
      const MatchedCall& whole = analysis.matching.calls[call.match];
      const double start = rank.origin + in_microseconds(call.start);
      const Cell stamp = stamps_as_text ? Cell{fmt::format("{:.3f}", start)} : Cell{start};
      table.rows.push_back({std::int64_t{rank.rank}, counts[call.library]++,
                            number_cell(rank.steps > 0 ? call.step : no_index),
                            std::string{call_library_names[call.library]}, collective_cell(call.collective),
                            size_cell(call.size, call.size_known), groups[call.group], rank.has_clock ? stamp : Cell{},
                            time_cell(call.duration, analysis.job.has_times()),
                            time_cell(call.duration - whole.transfer, whole.present > 1),
                            number_cell(whole.present > 1 ? whole.last_rank : no_index)});
    }
  }
  return table;
}

}  // namespace ringside
