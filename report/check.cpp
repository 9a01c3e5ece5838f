#include <fmt/format.h>

#include <algorithm>

#include "core/bands.hpp"
#include "measure/runs_table.hpp"
#include "report/heading.hpp"
#include "report/pages/pages.hpp"
#include "report/verdict_report.hpp"

namespace ringside {
namespace {

constexpr VerdictWords check_words{
    "check",
    "Measurements against the model",
    "the expected one",
    {{"What was measured is as fast as the model expects, within the limits stated here.",
      "These measurements do not settle whether the cluster is healthy.",
      "The cluster does not perform as it should."}}};

std::string verdict_word(const CheckedBand& band) {
  return band.is_judged() ? std::string{verdict_names[band.verdict()]} : "not judged";
}

double busbw_of(const CheckedJob& job, const CheckedBand& band, Seconds time) {
  return in_gigabytes_per_second(bus_bandwidth(*job.runs.front(), band.size, time));
}

/// The busbw at this slowness, for a band that can fail.
Cell limit_of(const CheckedJob& job, const CheckedBand& band, double slowness) {
  return band.tolerance.failure ? Cell{busbw_of(job, band, band.expected.time() * std::exp(slowness))} : Cell{};
}

/// For people, who think in busbw.
Table bands_text(const CheckedJob& job) {
  Table table{.title = fmt::format("{}: {}", job.name, counted(std::ssize(job.runs), "run")),
              .columns = {{"", "sizes"},
                          {"", "busbw", "GB/s"},
                          {"", "expected", "GB/s"},
                          {"", "low", "GB/s"},
                          {"", "high", "GB/s"},
                          {"", "gap", "%", 1},
                          {"", "passes from", "GB/s"},
                          {"", "fails below", "GB/s"},
                          {"", "time", "us", 1},
                          {"", "expected", "us", 1},
                          {"", "verdict"}},
              .in_json = false};
  for (const CheckedBand& band : job.bands) {
    const Prediction& expected = band.expected;
    table.rows.push_back(
        {size_range(band.first, band.last), busbw_of(job, band, band.measured), busbw_of(job, band, expected.time()),
         busbw_of(job, band, expected.high), busbw_of(job, band, expected.low), time_change(-band.slowness()),
         limit_of(job, band, band.tolerance.doubt), limit_of(job, band, band.tolerance.failure.value_or(0)),
         in_microseconds(band.measured), in_microseconds(expected.time()), verdict_word(band)});
  }
  return table;
}

/// For CSV and JSON.
Table bands_table(const CheckedJob& job) {
  Table table{.key = "bands", .in_text = false};
  for (const char* key : {"job",
                          "sizes",
                          "from_bytes",
                          "to_bytes",
                          "plateau",
                          "size_bytes",
                          "measured_us",
                          "expected_us",
                          "expected_us_low",
                          "expected_us_high",
                          "gap_percent",
                          "tolerance_percent",
                          "ideal_us",
                          "overhead_us",
                          "busbw_GBps",
                          "expected_busbw_GBps",
                          "extrapolation",
                          "verdict",
                          "expected_busbw_GBps_low",
                          "expected_busbw_GBps_high",
                          "passing_busbw_GBps",
                          "failing_busbw_GBps"}) {
    table.columns.push_back({key});
  }
  for (const CheckedBand& band : job.bands) {
    const Prediction& expected = band.expected;
    const auto rate = [&](Seconds time) { return busbw_of(job, band, time); };
    table.rows.push_back({job.name,
                          size_range(band.first, band.last),
                          whole_bytes(band.first),
                          whole_bytes(band.last),
                          band.is_plateau,
                          whole_bytes(band.size),
                          in_microseconds(band.measured),
                          in_microseconds(expected.time()),
                          in_microseconds(expected.low),
                          in_microseconds(expected.high),
                          time_change(band.slowness()),
                          band.tolerance.failure ? Cell{time_change(*band.tolerance.failure)} : Cell{},
                          in_microseconds(expected.timing.wire),
                          in_microseconds(band.measured - expected.timing.wire),
                          rate(band.measured),
                          rate(expected.time()),
                          expected.novelty,
                          verdict_word(band),
                          rate(expected.high),
                          rate(expected.low),
                          limit_of(job, band, band.tolerance.doubt),
                          limit_of(job, band, band.tolerance.failure.value_or(0))});
  }
  return table;
}

void add_metrics(const CheckedJob& job, Judgement& judgement) {
  const CheckedBand& plateau = job.bands.back();
  for (const auto& [name, help, time] :
       {std::tuple{"measured", "Measured bus bandwidth at the largest sizes.", plateau.measured},
        {"expected", "Predicted bus bandwidth at the largest sizes.", plateau.expected.time()}}) {
    judgement.metrics.push_back({fmt::format("ringside_check_{}_busbw_bytes_per_second", name),
                                 help,
                                 {{"test", job.name}},
                                 bus_bandwidth(*job.runs.front(), plateau.size, time).value()});
  }
}

std::vector<std::string> check_conditions(const CheckOutcome& outcome) {
  const Data& data = outcome.data;
  if (data.runs.empty()) {
    return {
        fmt::format("Data: {} without a table, audited for faults", counted(std::ssize(data.debug_logs), "debug log"))};
  }
  std::vector lines{fmt::format("Data: {}, judged as {}", counted(std::ssize(data.runs), "run"),
                                counted(std::ssize(outcome.checked.jobs), "job"))};
  if (!outcome.expectations) return lines;
  lines.insert(lines.begin(),
               {basis_line(*outcome.expectations), cluster_line(outcome.expectations->scenario().cluster())});
  if (!outcome.has_scenario) {
    lines.emplace_back("The cluster is as the logs describe it; correct any key with --set KEY=VALUE");
    for (const std::string& assumption : outcome.assumed) lines.push_back("Assumed: " + assumption);
  } else if (!outcome.assumed.empty()) {
    lines.push_back(assumptions_line(outcome.assumed));
  }
  return lines;
}

}  // namespace

Report report_of(const CheckOutcome& outcome, Format format) {
  const CheckResult& checked = outcome.checked;
  Expectations* expectations = outcome.expectations.get();
  std::vector<std::string> names;
  std::ranges::transform(checked.jobs, std::back_inserter(names), &CheckedJob::name);
  Report result = verdict_report(check_words, check_conditions(outcome), names, checked.findings,
                                 expectations != nullptr ? coverage_of(checked, expectations->scenario()) : Coverage{});
  Document& document = result.document;
  const bool is_calibrated = expectations != nullptr && expectations->calibration();
  document.facts.emplace_back("basis", is_calibrated ? "calibration" : "hardware");
  document.facts.emplace_back(
      "calibration", is_calibrated ? unless_empty(expectations->calibration().value_or(Calibration{}).file) : Cell{});
  document.facts.emplace_back("assumed", outcome.assumed);
  add_main_table(bands_table({}), document);
  const std::set<std::string> in_findings = jobs_in_findings(checked.findings);
  const auto slowest =
      std::ranges::max_element(checked.jobs, {}, [](const CheckedJob& job) { return job.bands.back().slowness(); });
  for (const CheckedJob& job : checked.jobs) {
    document.tables.push_back(bands_table(job));
    if (in_findings.contains(job.name) || &job == &*slowest || checked.jobs.size() <= most_jobs_in_text)
      document.tables.push_back(bands_text(job));
    add_metrics(job, result.judgement);
  }
  if (checked.jobs.size() > most_jobs_in_text) document.tables.push_back(hidden_jobs_note());
  document.tables.push_back(skipped_table(outcome.data));
  if (format == Format::html && expectations != nullptr) draw_check(checked, *expectations, *document.page);
  return result;
}

}  // namespace ringside
