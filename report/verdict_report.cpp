#include "report/verdict_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/percent.hpp"
#include "render/page.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_findings_in_text = 30;

constexpr EnumArray<Verdict, std::string_view, 3> marks{{"Note", "INCONCLUSIVE", "FAIL"}};
constexpr EnumArray<Verdict, TestCase::Outcome, 3> outcomes{
    {TestCase::Outcome::passed, TestCase::Outcome::error, TestCase::Outcome::failure}};

std::vector<std::string> lines_of(const Finding& finding) {
  std::vector<std::string> lines{
      fmt::format("{}: {}{}{}", marks[finding.verdict], finding.job, finding.job.empty() ? "" : ": ", finding.summary)};
  if (!finding.causes.empty()) lines.emplace_back("  Possible causes, the likeliest first:");
  int rank = 0;
  for (const Cause& cause : finding.causes) {
    lines.push_back(fmt::format("  {}. {} ({}): {}", ++rank, cause.name, basis_names[cause.basis], cause.evidence));
    lines.push_back("     Next: " + cause.next);
  }
  return lines;
}

bool repeats_causes(const Finding& finding, std::span<const Cause> shown) {
  return !finding.causes.empty() && std::ranges::equal(finding.causes, shown, {}, &Cause::name, &Cause::name) &&
         finding.causes.front().basis == CauseEvidence::typical;
}

Table findings_table(const std::vector<Finding>& findings) {
  Table table{.key = "findings",
              .columns = {{"severity"}, {"kind"}, {"job"}, {"summary"}, {"causes"}, {"alike"}},
              .in_text = false};
  for (const Finding& finding : findings) {
    Table causes{.columns = {{"cause"}, {"basis"}, {"evidence"}, {"next"}}};
    for (const Cause& cause : finding.causes)
      causes.rows.push_back({cause.name, std::string{basis_names[cause.basis]}, cause.evidence, cause.next});
    Table alike{.columns = {{"job"}, {"summary"}}};
    for (const Finding& each : finding.alike) alike.rows.push_back({each.job, each.summary});
    table.rows.push_back({lower_case(marks[finding.verdict]), finding.kind, unless_empty(finding.job), finding.summary,
                          std::make_shared<const Table>(std::move(causes)),
                          std::make_shared<const Table>(std::move(alike))});
  }
  return table;
}

Judgement judgement_of(const std::string& command, const std::vector<std::string>& subjects,
                       const std::vector<Finding>& findings) {
  Judgement judgement{"ringside." + command};
  const std::string prefix = "ringside_" + command;
  judgement.metrics.push_back({prefix + "_status",
                               "The exit status: 0 pass, 1 fail, 3 inconclusive.",
                               {},
                               static_cast<double>(exit_status_of[verdict_of(findings)])});
  for (const Verdict verdict : verdict_names.values()) {
    judgement.metrics.push_back({prefix + "_findings",
                                 "Findings by severity.",
                                 {{"severity", lower_case(marks[verdict])}},
                                 static_cast<double>(std::ranges::count(findings, verdict, &Finding::verdict))});
  }
  std::map<std::string, TestCase> cases;
  for (const std::string& subject : subjects) cases[subject];
  const auto add = [&](const Finding& finding) {
    TestCase& each = cases[finding.job.empty() ? finding.kind : finding.job];
    const bool is_left_out = finding.kind == "unmatched" || finding.kind == "not_judged";
    each.outcome = std::max({each.outcome, outcomes[finding.verdict],
                             is_left_out ? TestCase::Outcome::skipped : TestCase::Outcome::passed});
    std::ranges::move(lines_of(finding), std::back_inserter(each.lines));
  };
  for (const Finding& finding : findings) {
    add(finding);
    std::ranges::for_each(finding.alike, add);
  }
  for (auto& [name, each] : cases) judgement.cases.push_back({name, each.outcome, std::move(each.lines)});
  return judgement;
}

Page verdict_page(const VerdictWords& words, const std::vector<std::string>& conditions,
                  std::span<const Finding> findings) {
  constexpr EnumArray<Verdict, Page::Tone, 3> tones{{Page::Tone::good, Page::Tone::doubtful, Page::Tone::bad}};
  constexpr EnumArray<Verdict, const char*, 3> leads{{"Note", "In doubt", "Fails"}};
  const Verdict verdict = verdict_of(findings);
  Page page{.title = words.title,
            .badge = std::string{verdict == Verdict::pass ? "PASS" : marks[verdict]},
            .tone = tones[verdict],
            .conclusion = words.meanings[verdict],
            .conditions = conditions};
  std::span<const Cause> shown;
  for (const Finding& finding : findings.first(std::min(findings.size(), most_findings_in_text))) {
    Statement& statement = page.statements.emplace_back(
        Statement{leads[finding.verdict], (finding.job.empty() ? "" : finding.job + ": ") + finding.summary + "."});
    if (repeats_causes(finding, std::exchange(shown, finding.causes))) continue;
    for (const Cause& cause : finding.causes) {
      statement.details.push_back(fmt::format("Possible cause: {} ({}): {}. Next: {}", cause.name,
                                              basis_names[cause.basis], cause.evidence, cause.next));
    }
  }
  if (findings.size() > most_findings_in_text) {
    page.statements.push_back(
        {"Not shown", fmt::format("{} more; --format json lists all.", findings.size() - most_findings_in_text)});
  }
  return page;
}

std::vector<std::string> meaning_of_pass(const VerdictWords& words, const Coverage& coverage) {
  std::vector<std::string> lines;
  if (const std::optional<double> loss = coverage.noticed_loss) {
    lines.push_back(fmt::format(
        "At the largest sizes, a busbw over {} below {} would not have passed{}", percent(*loss), words.yardstick,
        coverage.failing_loss > loss
            ? fmt::format(", and {} below would have failed", percent(coverage.failing_loss.value_or(0)))
            : ""));
  }
  for (const std::string& gap : coverage.gaps) lines.push_back("Not covered: " + gap);
  return lines;
}

Cell percent_cell(std::optional<double> share) { return share ? Cell{100 * *share} : Cell{}; }

}  // namespace

Report verdict_report(const VerdictWords& words, std::vector<std::string> conditions,
                      const std::vector<std::string>& subjects, const std::vector<Finding>& findings,
                      const Coverage& coverage) {
  const std::string command = words.command;
  const Verdict verdict = verdict_of(findings);
  if (verdict == Verdict::pass) std::ranges::move(meaning_of_pass(words, coverage), std::back_inserter(conditions));
  Document document{
      .heading = {fmt::format("Ringside {}: {}", command, verdict == Verdict::pass ? "PASS" : marks[verdict])},
      .facts = {{"kind", command},
                {"verdict", std::string{verdict_names[verdict]}},
                {"conditions", conditions},
                {"noticed_loss_percent", percent_cell(coverage.noticed_loss)},
                {"failing_loss_percent", percent_cell(coverage.failing_loss)},
                {"not_covered", coverage.gaps}},
      .tables = {findings_table(findings)},
      .page = std::make_shared<Page>(verdict_page(words, conditions, findings))};
  document.heading.insert(document.heading.end(), conditions.begin(), conditions.end());
  std::span<const Cause> shown;
  for (const Finding& finding : std::span{findings}.first(std::min(findings.size(), most_findings_in_text))) {
    std::vector<std::string> lines = lines_of(finding);
    if (repeats_causes(finding, shown)) lines = {lines.front(), "  Possible causes: as above"};
    shown = finding.causes;
    document.heading.emplace_back();
    std::ranges::move(lines, std::back_inserter(document.heading));
  }
  if (findings.size() > most_findings_in_text) {
    document.heading.push_back(
        fmt::format("And {} more; --format json lists all.", findings.size() - most_findings_in_text));
  }
  return {std::move(document), judgement_of(command, subjects, findings)};
}

std::string basis_line(const Expectations& expectations) {
  const auto& calibration = expectations.calibration();
  if (!calibration) return "Judged by the model from the hardware description alone, without a calibration";
  return fmt::format("Judged by the calibration {} of {}", calibration->file, calibration->provenance.date);
}

std::string assumptions_line(std::span<const std::string> keys) {
  return fmt::format(
      "The verdict rests on what the scenario marks as assumed: {}. Correct or confirm each, and remove its comment",
      fmt::join(keys, ", "));
}

Table skipped_table(const Data& data) {
  Table table{.key = "skipped",
              .title = "Files skipped",
              .columns = {{"file", "file"}, {"reason", "because"}},
              .in_text = !data.skipped.empty()};
  for (const SkippedFile& file : data.skipped) table.rows.push_back({file.name, file.reason});
  return table;
}

std::set<std::string> jobs_in_findings(std::span<const Finding> findings) {
  std::set<std::string> jobs;
  for (const Finding& finding : findings.first(std::min(findings.size(), most_findings_in_text))) {
    if (finding.verdict != Verdict::pass) jobs.insert(finding.job);
  }
  return jobs;
}

Table hidden_jobs_note() {
  return {.notes = {"Not all jobs are shown, as there are many; --format csv lists all."}, .in_json = false};
}

void add_main_table(Table table, Document& document) {
  table.in_text = table.in_text && !table.rows.empty();
  document.tables.insert(document.tables.begin(), std::move(table));
}

}  // namespace ringside
