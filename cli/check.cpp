#include "diagnose/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "cli/data.hpp"
#include "cli/heading.hpp"
#include "cli/output.hpp"
#include "cli/pages/pages.hpp"
#include "cli/verdict_report.hpp"
#include "core/bands.hpp"
#include "importers/draft.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

std::string basis_line(const Expectations& expectations) {
  const auto& calibration = expectations.calibration();
  if (!calibration) return "Judged by the model from the hardware description alone, without a calibration";
  return fmt::format("Judged by the calibration {} of {}", calibration->file, calibration->provenance.date);
}

/// What `init` guessed, and neither the user's edits nor --set have settled.
std::vector<std::string> open_assumptions(const Arguments& arguments) {
  std::error_code absent;
  std::ifstream file{std::filesystem::is_regular_file(arguments.scenario, absent) ? arguments.scenario : ""};
  std::vector<std::string> keys = keys_marked_as_assumed(file);
  for (const Override& given : arguments.overrides) std::erase(keys, given.key.substr(given.key.rfind('.') + 1));
  return keys;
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
         in_microseconds(expected.low), in_microseconds(expected.high), 100 * std::expm1(band.slowness()),
         band.tolerance.failure ? Cell{100 * std::expm1(*band.tolerance.failure)} : Cell{},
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

Result check(const Arguments& arguments, std::istream& in, Warnings& warnings) {
  if (arguments.scenario.empty() || arguments.data.empty())
    throw InputError{{}, "name a scenario and the measurements, as in 'predict-cli check cluster.toml logs/'"};
  const Strictness strictness = strictness_of(arguments);
  const Models models{arguments, warnings};
  Expectations& expectations = *models.expectations();
  const Data data = load_data(arguments, in, warnings);
  CheckResult checked = check(data.runs, expectations, strictness);
  std::ranges::move(skipped_findings(data), std::back_inserter(checked.findings));

  std::vector<std::string> names;
  std::ranges::transform(checked.jobs, std::back_inserter(names), &CheckedJob::name);
  std::vector conditions{
      basis_line(expectations), cluster_line(expectations.scenario().cluster),
      fmt::format("Data: {}, judged as {}", counted(std::ssize(data.runs), "run"), counted(std::ssize(names), "job"))};
  if (const std::vector<std::string> assumed = open_assumptions(arguments); !assumed.empty()) {
    conditions.push_back(fmt::format(
        "The verdict rests on what the scenario marks as assumed: {}. Correct or confirm each, and remove its comment",
        fmt::join(assumed, ", ")));
  }
  Result result = verdict_report("check", conditions, names, std::move(checked.findings));
  Document& document = result.document;
  document.facts.emplace_back("basis", expectations.calibration() ? "calibration" : "hardware");
  document.facts.emplace_back("calibration", unless_empty(arguments.calibration));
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
  if (wants_charts(arguments)) draw_check(checked, expectations, *document.page);
  return result;
}

}  // namespace ringside
