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
    {{"The cluster performs as it should.", "These measurements do not settle whether the cluster is healthy.",
      "The cluster does not perform as it should."}}};

std::string basis_line(const Expectations& expectations) {
  const auto& calibration = expectations.calibration();
  if (!calibration) return "Judged by the model from the hardware description alone, without a calibration";
  return fmt::format("Judged by the calibration {} of {}", calibration->file, calibration->provenance.date);
}

Table bands_table(const CheckedJob& job, bool in_text) {
  Table table{.key = "bands",
              .title = fmt::format("{}: {}", job.name, counted(std::ssize(job.runs), "run")),
              .columns = {{"job"},
                          {"sizes", "sizes"},
                          {"from_bytes"},
                          {"to_bytes"},
                          {"plateau"},
                          {"size_bytes", "at", "B"},
                          {"measured_us", "measured", "us"},
                          {"expected_us", "expected", "us"},
                          {"expected_us_low", "low", "us", 1},
                          {"expected_us_high", "high", "us", 1},
                          {"gap_percent", "gap", "%", 1},
                          {"tolerance_percent", "fails above", "%", 0},
                          {"ideal_us"},
                          {"overhead_us", "overhead", "us", 1},
                          {"busbw_GBps", "busbw", "GB/s"},
                          {"expected_busbw_GBps"},
                          {"extrapolation"},
                          {"verdict", "verdict"}},
              .in_text = in_text};
  for (const CheckedBand& band : job.bands) {
    const Prediction& expected = band.expected;
    const auto rate = [&](Seconds time) {
      return in_gigabytes_per_second(bus_bandwidth(*job.runs.front(), band.size, time));
    };
    table.rows.push_back(
        {job.name, size_range(band.first, band.last), whole_bytes(band.first), whole_bytes(band.last), band.is_plateau,
         whole_bytes(band.size), in_microseconds(band.measured), in_microseconds(expected.time()),
         in_microseconds(expected.low), in_microseconds(expected.high), time_change(band.slowness()),
         band.tolerance.failure ? Cell{time_change(*band.tolerance.failure)} : Cell{},
         in_microseconds(expected.timing.wire), in_microseconds(band.measured - expected.timing.wire),
         rate(band.measured), rate(expected.time()), expected.novelty, std::string{verdict_names[band.verdict()]}});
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

}  // namespace

Report report_of(const CheckOutcome& outcome, Format format) {
  const Data& data = outcome.data;
  const CheckResult& checked = outcome.checked;
  Expectations& expectations = *outcome.expectations;
  std::vector<std::string> names;
  std::ranges::transform(checked.jobs, std::back_inserter(names), &CheckedJob::name);
  std::vector conditions{
      basis_line(expectations), cluster_line(expectations.scenario().cluster()),
      fmt::format("Data: {}, judged as {}", counted(std::ssize(data.runs), "run"), counted(std::ssize(names), "job"))};
  if (!outcome.assumed.empty()) {
    conditions.push_back(fmt::format(
        "The verdict rests on what the scenario marks as assumed: {}. Correct or confirm each, and remove its comment",
        fmt::join(outcome.assumed, ", ")));
  }
  Report result = verdict_report(check_words, conditions, names, checked.findings);
  Document& document = result.document;
  document.facts.emplace_back("basis", expectations.calibration() ? "calibration" : "hardware");
  document.facts.emplace_back("calibration", unless_empty(expectations.calibration().value_or(Calibration{}).file));
  add_main_table(bands_table({}, false), document);
  const auto slowest =
      std::ranges::max_element(checked.jobs, {}, [](const CheckedJob& job) { return job.bands.back().slowness(); });
  for (const CheckedJob& job : checked.jobs) {
    document.tables.push_back(bands_table(
        job, job.verdict != Verdict::pass || &job == &*slowest || checked.jobs.size() <= most_jobs_in_text));
    add_metrics(job, result.judgement);
  }
  if (checked.jobs.size() > most_jobs_in_text) document.tables.push_back(hidden_jobs_note());
  document.tables.push_back(skipped_table(data));
  if (format == Format::html) draw_check(checked, expectations, *document.page);
  return result;
}

}  // namespace ringside
