#include "report/calibration_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/bands.hpp"
#include "core/statistics.hpp"
#include "diagnose/finding.hpp"
#include "report/heading.hpp"
#include "report/pages/pages.hpp"
#include "report/pages/sweep_gallery.hpp"
#include "report/verdict_report.hpp"

namespace ringside {
namespace {

/// An outlier misses by this many standard deviations, and by at least this factor.
constexpr double outlier_deviations = 4;
constexpr double least_outlier_factor = 1.2;
constexpr std::size_t most_outliers_in_text = 10;

/// One point, with logarithms of measured over predicted time.
struct Residual {
  const JobMeasurements* series = nullptr;
  const MeasuredSize* point = nullptr;
  double before = 0;
  SampleErrors after;
};

using Residuals = std::span<const Residual>;

double median_of(Residuals residuals, const std::function<double(const Residual&)>& figure) {
  std::vector<double> figures;
  for (const Residual& each : residuals) figures.push_back(figure(each));
  return time_change(median(std::move(figures)));
}

struct Errors {
  explicit Errors(Residuals all)
      : before{median_of(all, [](const Residual& each) { return std::abs(each.before); })},
        after{median_of(all, [](const Residual& each) { return std::abs(each.after.fitted); })},
        without_sample{median_of(all, [](const Residual& each) { return std::abs(each.after.without_sample); })},
        without_job{median_of(all, [](const Residual& each) { return std::abs(each.after.without_job); })},
        bias{median_of(all, [](const Residual& each) { return each.after.fitted; })} {}

  double before;
  double after;
  double without_sample;
  double without_job;
  double bias;
};

void add_error_columns(Table& table) {
  table.columns.insert(table.columns.end(), {{"points", "points"},
                                             {"error_before_percent", "before", "%", 1},
                                             {"error_percent", "after", "%", 1},
                                             {"cross_validated_percent", "cross-validated", "%", 1},
                                             {"bias_percent", "bias", "%", 1}});
}

void add_error_row(std::vector<Cell> row, Residuals residuals, Table& table) {
  const Errors errors{residuals};
  row.insert(row.end(), {std::ssize(residuals), errors.before, errors.after, errors.without_sample, errors.bias});
  table.rows.push_back(std::move(row));
}

std::vector<Residual> residuals_of(const Scenario& scenario, const CalibrationResult& result) {
  std::vector<Residual> all;
  for (std::size_t job = 0; job < result.measurements.series.size(); ++job) {
    JobMeasurements& series = *result.measurements.series[job];
    for (std::size_t index = 0; index < series.points.size(); ++index) {
      const MeasuredSize& point = series.points[index];
      const Seconds before = series.predictor.predict(point.option, point.size, scenario.parameters).time();
      all.push_back({&series, &point, std::log(point.time / before), result.estimation.errors[job][index]});
    }
  }
  return all;
}

Table band_table(Residuals all) {
  Table table{.key = "bands",
              .title = "Median error by size; a bias above 0 means slower than the model",
              .columns = {{"band", "sizes"}, {"from_bytes"}}};
  add_error_columns(table);
  for (std::size_t band = 0; band < band_starts.size(); ++band) {
    const Bytes from = band_starts.at(band);
    const bool last = band + 1 == band_starts.size();
    std::vector<Residual> inside;
    std::ranges::copy_if(all, std::back_inserter(inside),
                         [&](const Residual& each) { return band_of(each.point->size) == band; });
    if (inside.empty()) continue;
    add_error_row(
        {last ? "from " + format_size(from) : "below " + format_size(band_starts.at(band + 1)), whole_bytes(from)},
        inside, table);
  }
  return table;
}

Table job_table(const CalibrationResult& result, Residuals all) {
  Table table{
      .key = "jobs",
      .title = "Median error by job",
      .columns = {
          {"collective", "collective"}, {"nodes", "nodes"}, {"ranks", "ranks"}, {"nccl", "nccl"}, {"runs", "runs"}}};
  add_error_columns(table);
  table.columns.push_back({"settings", "settings"});
  for (std::size_t job = 0; job < result.calibration.jobs.size(); ++job) {
    const JobMeasurements& series = *result.measurements.series[job];
    const JobKey& key = result.calibration.jobs[job].key;
    add_error_row(
        {std::string{collective_names[key.collective]}, key.nodes, key.ranks, unless_empty(key.nccl), series.runs},
        all.first(series.points.size()), table);
    table.rows.back().emplace_back(key.settings);
    all = all.subspan(series.points.size());
  }
  return table;
}

void add_outliers(std::vector<Residual> all, double scatter, Document& document) {
  const double limit = std::max(outlier_deviations * scatter, std::log(least_outlier_factor));
  std::erase_if(all, [=](const Residual& each) { return std::abs(each.after.fitted) <= limit; });
  std::ranges::sort(
      all, {}, [](const Residual& each) { return std::pair{-std::abs(each.after.fitted), each.point->size.value()}; });
  Table table{.key = "outliers",
              .title = "Outliers, which hardly moved the fit",
              .columns = {{"collective", "collective"},
                          {"nodes", "nodes"},
                          {"ranks", "ranks"},
                          {"size_bytes", "size", "B"},
                          {"launches", "launches"},
                          {"measured_us", "measured", "us"},
                          {"fitted_us", "fitted", "us"},
                          {"algorithm", "algorithm"}},
              .in_text = false};
  for (const auto& [series, point, before, after] : all) {
    const Job& job = series->scenario.job;
    table.rows.push_back({std::string{collective_names[series->collective]}, job.nodes, job.ranks(),
                          whole_bytes(point->size), std::ssize(point->times), in_microseconds(point->time),
                          in_microseconds(point->time / std::exp(after.fitted)),
                          option_name(point->option, job.backend)});
  }
  document.tables.push_back(table);
  table.in_text = true;
  table.in_json = false;
  if (table.rows.size() > most_outliers_in_text) {
    table.notes.push_back(fmt::format("These are the worst of {}; --format json lists all.", table.rows.size()));
    table.rows.resize(most_outliers_in_text);
  }
  if (table.rows.empty()) table.title = "No outliers";
  document.tables.push_back(std::move(table));
}

Table next_table(const std::optional<NextMeasurement>& next) {
  Table table{.key = "next_measurement",
              .columns = {{"collective"}, {"nodes"}, {"ranks"}, {"command"}, {"sharpens"}},
              .in_text = false};
  if (next) {
    table.rows.push_back(
        {std::string{collective_names[next->collective]}, next->nodes, next->ranks, next->command, next->sharpens});
  }
  return table;
}

Table left_out_table(const Measurements& measurements) {
  Table table{.key = "left_out",
              .title = "Runs left out",
              .columns = {{"run", "run"}, {"reason", "because"}},
              .in_text = !measurements.left_out.empty()};
  for (const auto& [run, reason] : measurements.left_out) table.rows.push_back({run, reason});
  return table;
}

std::vector<std::string> summary(const CalibrationResult& result, const Errors& errors) {
  const Calibration& calibration = result.calibration;
  std::vector<std::string> lines{
      fmt::format("Data: {} in {} of {}; {} left out", counted(calibration.provenance.points, "point"),
                  counted(calibration.provenance.runs, "run"), counted(std::ssize(calibration.jobs), "job"),
                  counted(std::ssize(result.measurements.left_out), "run")),
      fmt::format("Median error of the physical model: {:.1f}% before, {:.1f}% after", errors.before, errors.after),
      fmt::format("Cross-validated: {:.1f}% on a size left out", errors.without_sample)};
  if (calibration.jobs.size() > 1) lines.back() += fmt::format(", {:.1f}% on a job left out", errors.without_job);
  lines.emplace_back(
      calibration.jobs.front().correction.empty()
          ? "Correction: none"
          : "Correction: the measured jobs' residuals are stored separately, and apply only at and near those jobs");
  for (const MeasuredParameter& each : result.measured) {
    const ParameterSpec& spec = catalog().registry[each.index];
    lines.push_back(
        fmt::format("From the overheads: {} starts at {}", spec.name, format_parameter(spec.unit, each.value)));
  }
  if (!calibration.assumed.nccl.empty()) {
    lines.push_back(fmt::format(
        "Assumed: NCCL {} for the runs that name no release, as no other fits clearly better; job.nccl sets it",
        calibration.assumed.nccl));
  }
  if (!calibration.assumed.gdr_level.empty()) {
    lines.push_back(
        fmt::format("Assumed: NCCL_NET_GDR_LEVEL={} for the runs that record no settings, as it fits clearly better; "
                    "[job.env] sets it",
                    calibration.assumed.gdr_level));
  }
  if (const auto library = calibration.assumed.mpi) {
    lines.push_back(fmt::format(
        "Assumed: the algorithms of {} for the runs that name no MPI library, as they fit clearly better; job.mpi "
        "sets it",
        mpi_library_names[*library]));
  }
  for (const std::string& concern : calibration.concerns) lines.push_back("CONCERN: " + concern);
  if (!calibration.concerns.empty()) {
    lines.emplace_back(
        "This fit treats that as normal. Check the cluster and the scenario before using it as a baseline.");
  }
  if (const auto& next = result.next) {
    lines.push_back(fmt::format("Would help most: {} on {}: {}", collective_names[next->collective],
                                counted(next->nodes, "node"), next->command));
    if (!next->sharpens.empty()) lines.push_back("  It would narrow " + abridged(next->sharpens));
  }
  return lines;
}

Page calibration_page(const CalibrationResult& result, Residuals residuals, const Errors& errors) {
  const std::vector<std::string>& concerns = result.calibration.concerns;
  Page page{.title = "Calibration",
            .badge = concerns.empty() ? "Fitted to measurements" : "Check the cluster first",
            .tone = concerns.empty() ? Page::Tone::neutral : Page::Tone::doubtful,
            .conclusion = fmt::format(
                "The model now misses this cluster's measurements by {:.1f}% in the median, against {:.1f}% before.",
                errors.after, errors.before)};
  for (const std::string& concern : concerns)
    page.statements.push_back({"Concern", concern + ". The fit treats that as normal."});
  page.statements.push_back(
      {"How sure", fmt::format("On a size that the fit did not see, it misses by {:.1f}%.", errors.without_sample)});
  if (result.calibration.jobs.size() > 1)
    page.statements.back().text += fmt::format(" On a whole job that it did not see, by {:.1f}%.", errors.without_job);
  if (const auto& next = result.next) page.statements.push_back({"Measure next", next->command});
  Plot plot{size_axis(),
            {"Time over the model's (%)"},
            {{"against the fitted model", Trace::Source::measured, Trace::Colour::vermilion, false},
             {"against the model before", Trace::Source::measured, Trace::Colour::grey, false}}};
  for (const Residual& each : residuals) {
    plot.traces[0].dots.push_back({each.point->size.value(), time_change(each.after.fitted)});
    plot.traces[1].dots.push_back({each.point->size.value(), time_change(each.before)});
  }
  add_level(plot, 0, "no error");
  page.galleries.push_back({"Before and after the fit",
                            "All charts show the physical model, without the stored correction.",
                            {{"Residuals of all jobs: above 0 is slower than the model", std::move(plot)}}});
  return page;
}

/// How well the fit does, what it changed, where it misses and what to measure next.
Document calibration_report(const Scenario& scenario, const CalibrationResult& result,
                            const std::optional<Calibration>& previous) {
  const Calibration& calibration = result.calibration;
  const std::vector<Residual> residuals = residuals_of(scenario, result);
  const Errors errors{residuals};
  Document document{
      .heading = summary(result, errors),
      .facts = {{"kind", "calibration"},
                {"runs_used", calibration.provenance.runs},
                {"points_used", calibration.provenance.points},
                {"error_before_percent", errors.before},
                {"error_percent", errors.after},
                {"cross_validated_percent", errors.without_sample},
                {"cross_validated_by_job_percent", calibration.jobs.size() > 1 ? Cell{errors.without_job} : Cell{}},
                {"correction", !calibration.jobs.front().correction.empty()},
                {"assumed_nccl", unless_empty(calibration.assumed.nccl)},
                {"assumed_gdr_level", unless_empty(calibration.assumed.gdr_level)},
                {"assumed_mpi",
                 calibration.assumed.mpi ? Cell{std::string{mpi_library_names[*calibration.assumed.mpi]}} : Cell{}},
                {"concerns", calibration.concerns}},
      .tables = {estimates_table(scenario.parameters, calibration.estimates, true),
                 estimates_table(scenario.parameters, calibration.estimates, false), band_table(residuals),
                 job_table(result, residuals)}};
  document.page = std::make_shared<Page>(calibration_page(result, residuals, errors));
  add_outliers(residuals, result.estimation.scatter, document);
  if (previous) document.tables.insert(document.tables.begin(), changes_table(*previous, calibration));
  document.tables.push_back(next_table(result.next));
  document.tables.push_back(left_out_table(result.measurements));
  return document;
}

}  // namespace

Report report_of(const CalibrateOutcome& outcome, Format format) {
  Document document = calibration_report(outcome.scenario, outcome.fit, outcome.previous);
  document.heading.insert(document.heading.begin(), {"Ringside calibration, written to " + outcome.file,
                                                     cluster_line(outcome.scenario.cluster())});
  const StopReason stop = outcome.fit.estimation.stop_reason;
  if (stop == StopReason::iteration_limit)
    document.heading.emplace_back("The fit was still improving a little when it reached its limit of steps");
  document.facts.insert(document.facts.end(),
                        {{"file", outcome.file}, {"stop_reason", std::string{stop_reason_names[stop]}}});
  document.tables.push_back(skipped_table(outcome.data));
  document.page->conditions = document.heading;
  if (format == Format::html)
    draw_calibration(outcome.scenario, outcome.fit.calibration, outcome.data.runs, *document.page);
  return {std::move(document)};
}

}  // namespace ringside
