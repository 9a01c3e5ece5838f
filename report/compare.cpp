#include <fmt/core.h>

#include <algorithm>

#include "core/bands.hpp"
#include "core/percent.hpp"
#include "diagnose/trend.hpp"
#include "report/pages/pages.hpp"
#include "report/verdict_report.hpp"

namespace ringside {
namespace {

constexpr VerdictWords compare_words{
    "compare",
    "Before and after",
    "the earlier one",
    {{"Nothing got measurably worse.", "These measurements do not settle whether anything got worse.",
      "Something got worse."}}};

std::string result_of(const Effect& effect) {
  std::string way = effect.slowness > 0 ? "slower" : "faster";
  if (effect.is_slower() || effect.is_faster()) return way;
  return std::abs(effect.slowness) > effect.margin ? "perhaps " + way : "no change seen";
}

Table effects_table(const ComparedJob& job, bool in_text) {
  Table table{.key = "effects",
              .title = fmt::format("{}: {} before, {} after; the change in time, with its 90% interval", job.name,
                                   counted(job.launches_before, "run"), job.launches_after),
              .columns = {{"job"},
                          {"launches_before"},
                          {"launches_after"},
                          {"sizes", "sizes"},
                          {"from_bytes"},
                          {"to_bytes"},
                          {"plateau"},
                          {"time_change_percent", "change", "%", 1},
                          {"low_percent", "low", "%", 1},
                          {"high_percent", "high", "%", 1},
                          {"rate_change_percent", "rate change", "%", 1},
                          {"detectable_percent", "smallest that fails", "%", 1},
                          {"result", "result"}},
              .in_text = in_text};
  for (const Effect& effect : job.effects) {
    const bool is_plateau = effect.kind == Effect::Kind::plateau;
    table.rows.push_back({job.name, job.launches_before, job.launches_after,
                          is_plateau ? "the largest" : size_range(effect.first, effect.last), whole_bytes(effect.first),
                          whole_bytes(effect.last), is_plateau, time_change(effect.slowness),
                          time_change(effect.slowness - effect.margin), time_change(effect.slowness + effect.margin),
                          time_change(-effect.slowness), time_change(effect.smallest_failing()), result_of(effect)});
  }
  return table;
}

Table differences_table(const std::vector<Difference>& changes) {
  Table table{.key = "changes",
              .title = "What else differs",
              .columns = {{"kind", "kind"}, {"name", "name"}, {"before", "before"}, {"after", "after"}},
              .in_text = !changes.empty()};
  for (const auto& [kind, name, before, after] : changes)
    table.rows.push_back({std::string{difference_names[kind]}, name, unless_empty(before), unless_empty(after)});
  return table;
}

Metric time_ratio(const std::string& job, const char* sizes, double slowness) {
  return {"ringside_compare_time_ratio",
          "The time after over the time before.",
          {{"test", job}, {"sizes", sizes}},
          std::exp(slowness)};
}

std::string strictness_line(const Strictness& strictness) {
  return fmt::format("Noise alone fails at most {:g}% of such comparisons", 100 * strictness.false_alarms) +
         (strictness.threshold ? fmt::format("; a loss under {} never fails", percent(loss_of(*strictness.threshold)))
                               : "");
}

Report sides_report(const CompareOutcome& outcome, Format format) {
  const Data& before = outcome.sides.front();
  const Data& after = outcome.sides.back();
  const Comparison& comparison = outcome.comparison;
  std::vector<std::string> names;
  std::ranges::transform(comparison.jobs, std::back_inserter(names), &ComparedJob::name);
  Report result =
      verdict_report(compare_words,
                     {fmt::format("Before: {}, {}", outcome.paths.front(), counted(std::ssize(before.runs), "run")),
                      fmt::format("After: {}, {}", outcome.paths.back(), counted(std::ssize(after.runs), "run")),
                      strictness_line(outcome.strictness)},
                     names, comparison.findings, coverage_of(comparison));
  Document& document = result.document;
  add_main_table(effects_table({}, false), document);
  document.tables.push_back(differences_table(comparison.changes));
  const std::set<std::string> in_findings = jobs_in_findings(comparison.findings);
  for (const ComparedJob& job : comparison.jobs) {
    document.tables.push_back(effects_table(job, in_findings.contains(job.name) || names.size() <= most_jobs_in_text));
    if (job.effects.empty()) continue;
    result.judgement.metrics.push_back(time_ratio(job.name, "smallest", job.effects.front().slowness));
    result.judgement.metrics.push_back(time_ratio(job.name, "largest", job.effects.back().slowness));
  }
  if (names.size() > most_jobs_in_text) document.tables.push_back(hidden_jobs_note());
  document.tables.insert(document.tables.end(), {skipped_table(before), skipped_table(after)});
  if (format == Format::html) draw_comparison(comparison, *document.page);
  return result;
}

Table trend_table(const std::string& job) {
  return {.key = "trend",
          .title = job + ": the change in time against the runs before the first change",
          .columns = {{"job"},
                      {"date", "date"},
                      {"size_bytes", "largest size", "B"},
                      {"time_us", "its time", "us"},
                      {"small_change_percent", "small sizes", "%", 1},
                      {"large_change_percent", "largest sizes", "%", 1},
                      {"changed", "changed here"},
                      {"run", "run"}},
          .in_text = !job.empty()};
}

Report series_report(const CompareOutcome& outcome, Format format) {
  const Data& data = outcome.sides.front();
  const Trend& trend = outcome.trend;
  std::vector<std::string> names;
  std::vector<Table> tables{trend_table("")};
  std::map<std::string, double> latest;
  const auto change = [](std::optional<double> slowness) { return slowness ? Cell{time_change(*slowness)} : Cell{}; };
  for (const TrendPoint& point : trend.points) {
    if (names.empty() || names.back() != point.job) tables.push_back(trend_table(names.emplace_back(point.job)));
    tables.back().rows.push_back({point.job, point.date, whole_bytes(point.largest),
                                  in_microseconds(point.largest_time), change(point.small_slowness),
                                  change(point.large_slowness), point.is_change, point.run});
    if (point.large_slowness) latest[point.job] = *point.large_slowness;
  }
  Report result =
      verdict_report(compare_words,
                     {fmt::format("Series: {}, {}", outcome.paths.front(), counted(std::ssize(data.runs), "run")),
                      strictness_line(outcome.strictness)},
                     names, trend.findings, trend.coverage);
  for (const auto& [job, slowness] : latest) result.judgement.metrics.push_back(time_ratio(job, "largest", slowness));
  result.document.tables.insert(result.document.tables.begin(), tables.begin(), tables.end());
  result.document.tables.push_back(skipped_table(data));
  if (format == Format::html) draw_trend(trend, *result.document.page);
  return result;
}

}  // namespace

Report report_of(const CompareOutcome& outcome, Format format) {
  return outcome.sides.size() == 1 ? series_report(outcome, format) : sides_report(outcome, format);
}

}  // namespace ringside
