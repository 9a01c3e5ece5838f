// The report of `trace`: its first lines, and what it rests on.

#include <fmt/core.h>

#include <algorithm>

#include "core/percent.hpp"
#include "core/rounded.hpp"
#include "report/heading.hpp"
#include "report/reports.hpp"
#include "report/trace/trace_report.hpp"
#include "report/verdict_report.hpp"

namespace ringside {
namespace {

constexpr VerdictWords trace_words{"trace",
                                   "The communication of a job",
                                   "the expected one",
                                   {{"No rank is late and no group is slow, within the limits stated here.",
                                     "These traces do not settle whether the job's communication is healthy.",
                                     "A late rank or a slow group holds this job up."}}};
constexpr std::size_t most_ranks_in_text = 16;
constexpr std::size_t most_kinds_in_text = 20;
/// Of all waiting, from which it is mentioned.
constexpr double least_share_of_start_up = 0.2;

std::string time_line(const TraceAnalysis& analysis, const CommunicationTime& time) {
  std::string total = cost_text(analysis, time.total);
  if (!analysis.job.has_compute() || time.total <= Seconds{}) return total;
  return time.exposed < time.total * 0.995 ? fmt::format("{}, of which {} is exposed", total, rounded(time.exposed))
                                           : total + ", all exposed";
}

std::vector<std::pair<int, Seconds>> most_waited_for(const Accounts& accounts) {
  std::vector<std::pair<int, Seconds>> ranks{accounts.waited_for.begin(), accounts.waited_for.end()};
  std::ranges::stable_sort(ranks, std::greater{}, &std::pair<int, Seconds>::second);
  return ranks;
}

std::string waiting_line(const TraceAnalysis& analysis) {
  const CommunicationTime& waiting = analysis.accounts.mean.waiting;
  std::string line = time_line(analysis, waiting);
  if (!analysis.is_matched() || waiting.total <= Seconds{}) return line;
  if (const Seconds start = analysis.accounts.start_up.total; start > waiting.total * least_share_of_start_up)
    line += fmt::format(". {} of it is in the first calls, as the recording starts", percent(start / waiting.total));
  std::vector<int> late;
  late.reserve(analysis.lateness.stragglers.size());
  for (const LateRank& each : analysis.lateness.stragglers) late.push_back(analysis.job.ranks[each.index].rank);
  std::ranges::sort(late);
  if (!late.empty()) return fmt::format("{}. The others wait for {}", line, ranks_text(late));
  if (const auto ranks = most_waited_for(analysis.accounts); !ranks.empty()) {
    line += fmt::format(". {} of it is for rank {} to arrive", percent(ranks.front().second / waiting.total),
                        ranks.front().first);
  }
  return line + (analysis.lateness.noticed ? ", but no rank is steadily late beyond the noise" : "");
}

std::string saving_line(const TraceAnalysis& analysis) {
  if (!analysis.saving) {
    return analysis.hardware ? "these traces cannot tell what it would save"
                             : "give --scenario to learn what it would save";
  }
  if (*analysis.saving > Seconds{}) return "would save at most " + cost_text(analysis, *analysis.saving);
  if (std::ranges::any_of(analysis.grades, [](const GradedKind& kind) { return kind.grade >= KindGrade::doubtful; }))
    return "would save nothing today, since compute hides the slower transfers";
  return "would save nothing: the transfers that are judged are as fast as expected, within the model's error";
}

std::string repricing_line(const TraceAnalysis& analysis, const Repricing& repricing) {
  std::string line = fmt::format("the transfers would take {} {} instead of the predicted {}", rounded(repricing.after),
                                 per_step_text(analysis.job), rounded(repricing.before));
  if (analysis.job.has_compute() && repricing.after != repricing.before) {
    const auto size = [](Seconds change) { return rounded(Seconds{std::abs(change.value())}); };
    const std::string least = size(repricing.least_change);
    const std::string most = size(repricing.most_change);
    line += fmt::format(", and {} would be {} {}", analysis.job.steps > 0 ? "a step" : "the job",
                        least == most ? most : least + " to " + most,
                        repricing.after < repricing.before ? "shorter" : "longer");
  }
  if (repricing.priced_share < 0.995)
    line += fmt::format(". Calls with {} of the kernels' time cannot be priced", percent(1 - repricing.priced_share));
  return line +
         ". Both figures are predictions for healthy links and the same compute; no public data validates such a "
         "comparison";
}

/// What the costliest of the findings that decide the verdict advises.
std::optional<std::string> advice_line(const TraceAnalysis& analysis) {
  const Verdict verdict = verdict_of(analysis.findings);
  const auto first = std::ranges::find_if(
      analysis.findings, [&](const Finding& finding) { return finding.verdict == verdict && !finding.causes.empty(); });
  if (first == analysis.findings.end()) return std::nullopt;
  return (first->job.empty() ? "" : "for " + first->job + ", ") + first->causes.front().next;
}

std::string replay_line(const ReplayedStep& replayed) {
  const auto words = [](const ReplayedStep::Waiting& waiting) {
    return fmt::format("{} ({} if no call slowed another)", rounded(waiting.together), rounded(waiting.apart));
  };
  return fmt::format(
      "in a step of rank {} with {}, the compute waits for transfers for {}{}. In the trace it waited {}{}",
      replayed.rank, counted(replayed.calls, "call"), words(replayed.simulated),
      replayed.on_other_hardware ? ", and on the other hardware for " + words(*replayed.on_other_hardware) : "",
      rounded(replayed.measured), replayed.includes_late_ranks ? ", which may include waiting for other ranks" : "");
}

Table replay_table(const ReplayedStep& replayed) {
  Table table{
      .key = "simulated_step",
      .columns =
          {{"hardware"}, {"rank"}, {"step"}, {"calls"}, {"measured_us"}, {"simulated_us"}, {"without_sharing_us"}},
      .in_text = false};
  const auto add = [&](const char* hardware, const Cell& measured, const ReplayedStep::Waiting& waiting) {
    table.rows.push_back({hardware, replayed.rank, replayed.step, replayed.calls, measured,
                          in_microseconds(waiting.together), in_microseconds(waiting.apart)});
  };
  add("own", in_microseconds(replayed.measured), replayed.simulated);
  if (replayed.on_other_hardware) add("other", {}, *replayed.on_other_hardware);
  return table;
}

std::vector<Statement> first_lines(const TraceOutcome& outcome) {
  const TraceAnalysis& analysis = outcome.analysis;
  const StepAccount& step = analysis.accounts.mean;
  std::vector<Statement> lines;
  if (step.step > Seconds{}) {
    lines.push_back({analysis.job.steps > 0 ? "Step" : "Whole trace",
                     rounded(step.step) +
                         (analysis.job.has_compute()
                              ? fmt::format(": {} compute, {} exposed communication (which no compute hides), {} idle",
                                            percent(step.compute / step.step), percent(step.exposed() / step.step),
                                            percent(step.idle() / step.step))
                              : "; the traces show no compute")});
  }
  if (step.transfer.total > Seconds{}) lines.push_back({"Transfer", time_line(analysis, step.transfer)});
  if (step.waiting.total > Seconds{} || (step.transfer.total > Seconds{} && step.unsplit.total == Seconds{}))
    lines.push_back({"Waiting", waiting_line(analysis)});
  if (step.unsplit.total > Seconds{}) {
    lines.push_back({"Transfer or waiting",
                     time_line(analysis, step.unsplit) + ". These calls cannot be followed on all their ranks"});
  }
  if (step.other_libraries.total > Seconds{})
    lines.push_back({"vLLM's and DeepEP's kernels", time_line(analysis, step.other_libraries)});
  if (analysis.job.has_times()) lines.push_back({"A healthy network", saving_line(analysis)});
  if (analysis.repricing) lines.push_back({"On the other hardware", repricing_line(analysis, *analysis.repricing)});
  if (outcome.replayed) lines.push_back({"Simulated", replay_line(*outcome.replayed)});
  if (const auto advice = advice_line(analysis)) lines.push_back({"What to do first", *advice});
  if (!outcome.workload_file.empty()) lines.push_back({"The workload", "written to " + outcome.workload_file});
  return lines;
}

std::vector<std::string> trace_conditions(const TraceAnalysis& analysis) {
  const TracedJob& job = analysis.job;
  std::vector lines{fmt::format(
      "Traces: {}, {} of {}, {}", trace_format_names[job.format], job.ranks.size(), counted(job.world_size, "rank"),
      job.steps > 0 ? counted(job.steps, "step") : "no steps marked (--steps gives their number)")};
  if (job.has_own_numbers && job.ranks.size() > 1) {
    lines.push_back(
        fmt::format("The traces do not give the job's ranks, so these numbers are not the job's own, and ranks may be "
                    "missing. They follow {}",
                    job.format == TraceFormat::kineto ? "the files' names" : "host, GPU and process"));
  }
  if (job.format == TraceFormat::inspector) {
    lines.emplace_back(
        "The Inspector sees no compute and may drop calls, so all of a call's time counts as lost. Ringside's reader "
        "follows its source code, and has not met a real log");
  }
  if (!analysis.hardware) return lines;
  lines.push_back(cluster_line(analysis.hardware->scenario.cluster()));
  const std::optional<Calibration>& calibration = analysis.hardware->calibration;
  lines.push_back(fmt::format(
      "Judged by the model {}, with {}",
      calibration ? "and the calibration of " + calibration->provenance.date : "without a calibration",
      analysis.priced.follows_trace
          ? "the ranks on the hosts that the traces name"
          : fmt::format("the ranks taken to fill the hosts in order, {} on each", analysis.priced.ranks_per_node)));
  if (analysis.repricing)
    lines.push_back("Other c" + cluster_line(analysis.repricing->hardware.scenario.cluster()).substr(1));
  return lines;
}

void add_trace_facts(const TraceAnalysis& analysis, Document& document) {
  const TracedJob& job = analysis.job;
  const StepAccount& step = analysis.accounts.mean;
  std::vector<std::int64_t> stragglers;
  stragglers.reserve(analysis.lateness.stragglers.size());
  for (const LateRank& late : analysis.lateness.stragglers) stragglers.push_back(job.ranks[late.index].rank);
  const auto time = [](Seconds value, bool is_known) { return is_known ? Cell{in_microseconds(value)} : Cell{}; };
  const bool is_split = step.transfer.total + step.waiting.total > Seconds{};
  Table waited_for{.columns = {{"rank"}, {"waiting_us"}}};
  for (const auto& [rank, waiting] : most_waited_for(analysis.accounts))
    waited_for.rows.push_back({std::int64_t{rank}, in_microseconds(waiting)});
  document.facts.insert(
      document.facts.end(),
      {{"stragglers", stragglers},
       {"source", std::string{trace_format_names[job.format]}},
       {"world_size", std::int64_t{job.world_size}},
       {"steps", std::int64_t{job.steps}},
       {"matched", analysis.is_matched()},
       {"step_us", time(step.step, step.step > Seconds{})},
       {"compute_us", time(step.compute, job.has_compute())},
       {"transfer_us", time(step.transfer.total, is_split)},
       {"waiting_us", time(step.waiting.total, is_split)},
       {"unsplit_us", time(step.unsplit.total, job.has_times())},
       {"other_libraries_us", time(step.other_libraries.total, job.has_times())},
       {"healthy_network_saves_us", time(analysis.saving.value_or(Seconds{}), analysis.saving.has_value())},
       {"waited_for", std::make_shared<const Table>(std::move(waited_for))}});
  Table repriced{.key = "repricing",
                 .columns = {{"transfer_us_before"},
                             {"transfer_us_after"},
                             {"least_step_change_us"},
                             {"most_step_change_us"},
                             {"priced_percent"},
                             {"note"}},
                 .in_text = false};
  if (const auto& repricing = analysis.repricing) {
    repriced.rows.push_back({time(repricing->before, true), time(repricing->after, true),
                             time(repricing->least_change, job.has_compute()),
                             time(repricing->most_change, job.has_compute()), 100 * repricing->priced_share,
                             "a prediction that no public data validates"});
  }
  document.tables.push_back(std::move(repriced));

  Table& findings = *std::ranges::find(document.tables, "findings", &Table::key);
  findings.columns.push_back({"lost_us_per_step"});
  for (std::size_t index = 0; index < findings.rows.size(); ++index) {
    const std::optional<Seconds> lost = analysis.findings[index].lost;
    findings.rows[index].push_back(time(lost.value_or(Seconds{}), lost.has_value()));
  }
}

/// Text shows a few rows of a long table.
void keep_rows(Table& table, std::span<const int> rows) {
  if (rows.size() == table.rows.size()) return;
  table.notes.push_back(fmt::format("These are {} of {}; --format json lists all", rows.size(), table.rows.size()));
  std::vector<std::vector<Cell>> kept;
  for (const int row : rows) kept.push_back(std::move(table.rows[row]));
  table.rows = std::move(kept);
}

}  // namespace

Report report_of(const TraceOutcome& outcome, Format format) {
  const TraceAnalysis& analysis = outcome.analysis;
  Report result =
      verdict_report(trace_words, trace_conditions(analysis), {"the job"}, analysis.findings, analysis.coverage);
  Document& document = result.document;
  const std::vector<Statement> summary = first_lines(outcome);
  auto place = document.heading.begin();
  for (const Statement& line : summary) place = document.heading.insert(place + 1, line.lead + ": " + line.text);
  if (!summary.empty()) document.heading.insert(place + 1, "");
  add_trace_facts(analysis, document);

  Table ranks = traced_ranks_table(analysis);
  Table kinds = call_kinds_table(analysis);
  if (format == Format::text) {
    keep_rows(ranks, ranks_to_show(analysis, most_ranks_in_text));
    keep_rows(kinds, indices_below(static_cast<int>(std::min(kinds.rows.size(), most_kinds_in_text))));
  }
  add_main_table(std::move(ranks), document);
  kinds.in_text = !kinds.rows.empty();
  document.tables.push_back(std::move(kinds));
  // CSV holds only the first table.
  const auto add_asked_for = [&](Table table) {
    document.tables.insert(format == Format::csv ? document.tables.begin() : document.tables.end(), std::move(table));
  };
  if (outcome.replayed) add_asked_for(replay_table(*outcome.replayed));
  if (outcome.lists_calls) add_asked_for(traced_calls_table(analysis, format == Format::csv));
  if (format == Format::html) {
    document.page->statements.insert(document.page->statements.begin(), summary.begin(), summary.end());
    draw_trace(analysis, *document.page);
  }
  return result;
}

}  // namespace ringside
