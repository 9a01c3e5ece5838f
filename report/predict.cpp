#include <fmt/format.h>

#include <algorithm>

#include "model/kernels/timing.hpp"
#include "model/sweep.hpp"
#include "report/heading.hpp"
#include "report/pages/pages.hpp"
#include "report/prediction_table.hpp"
#include "report/reports.hpp"

namespace ringside {
namespace {

void note_unmeasured_algorithms(const JobModel& model, const CollectiveSweep& sweep, Table& results) {
  for (const Algorithm algorithm : algorithm_names.values()) {
    if (is_measured(algorithm) || std::ranges::count(sweep.predictions, algorithm, &Prediction::algorithm) == 0)
      continue;
    if (is_library_kernel(algorithm)) {
      if (is_kernel_measured(sweep.predictor.compiled(algorithm), model.conditions())) continue;
      results.notes.push_back(fmt::format("No measurements back {} on such hardware, so its intervals are widened.",
                                          algorithm_names[algorithm]));
      continue;
    }
    results.notes.push_back(
        fmt::format("Few or no measurements back {}, so its intervals are widened.", algorithm_names[algorithm]));
  }
}

void note_calibration(std::span<const Prediction> predictions, Table& results) {
  const auto show = [&](std::string_view key, std::string title) {
    std::ranges::find(results.columns, key, &Column::key)->title = std::move(title);
  };
  show("extrapolation", "extrapolation");
  results.notes.emplace_back(
      "extrapolation is 0 among the calibration's measurements and 1 where they say nothing; it widens the interval.");
  if (std::ranges::count(predictions, Seconds{}, &Prediction::correction) == std::ssize(predictions)) return;
  show("correction_us", "correction");
  results.notes.emplace_back(
      "correction is the part of the time that repeats this cluster's measured quirks, and is not physical.");
}

std::string poor_choice_note(Collective collective, const PoorChoice& poor) {
  const auto name = [](const Prediction& each) {
    return option_name({each.algorithm.value_or(Algorithm::ring), each.timing.protocol});
  };
  const std::string sizes =
      poor.first == poor.last ? "" : fmt::format(" between {} and {}", format_size(poor.first), format_size(poor.last));
  return fmt::format(
      "NCCL's own choice is slow for {}{}: at {} it picks {}, which takes {:.1f} times as long as {} would. "
      "--all-algorithms compares them.",
      collective_names[collective], sizes, format_size(poor.chosen.size), name(poor.chosen),
      poor.chosen.time() / poor.better.time(), name(poor.better));
}

void add_seed_columns(Table& results) {
  results.columns.insert(results.columns.end(), {{"time_us_seeds_min", "best seed", "us", 1},
                                                 {"time_us_seeds_median", "median", "us", 1},
                                                 {"time_us_seeds_max", "worst seed", "us", 1}});
  results.notes.emplace_back(
      "time is the first seed's. A real fabric's hashes are unknown, so low and high cover all seeds.");
}

std::vector<Cell> result_row(const JobModel& model, const CollectiveSweep& sweep, std::size_t point) {
  const Prediction& prediction = sweep.predictions[point];
  std::vector<Cell> row = prediction_row(model, sweep.collective, prediction);
  if (!sweep.flows.empty()) row.emplace_back(sweep.flows[point].transfers);
  if (model.trials() == 1) return row;
  const Seconds time = prediction.time();
  const auto [least, median, most] = prediction.seeds.value_or(SeedSpread{time, time, time});
  for (const Seconds each : {least, median, most}) row.emplace_back(in_microseconds(each));
  return row;
}

/// The model and the sweep must outlive the table.
Table results_of(const JobModel& model, const CollectiveSweep& sweep) {
  const Scenario& scenario = model.scenario();
  Table results{.key = "results",
                .title = std::string{collective_names[sweep.collective]},
                .columns = prediction_columns(),
                .rows_to_make = sweep.predictions.size(),
                .make_row = [&](std::size_t point) { return result_row(model, sweep, point); }};
  if (!sweep.flows.empty()) results.columns.push_back({"transfers", "transfers"});
  if (model.trials() > 1) add_seed_columns(results);
  if (scenario.job.backend == Backend::nccl) note_unmeasured_algorithms(model, sweep, results);
  if (moves_tokens(sweep.collective)) {
    std::ranges::find(results.columns, "count", &Column::key)->unit = "tokens";
    results.notes.emplace_back("size counts each of a rank's tokens once for each of its experts.");
  }
  if (scenario.calibration) note_calibration(sweep.predictions, results);
  return results;
}

}  // namespace

Report report_of(const PredictOutcome& outcome, Format format) {
  const JobModel& model = *outcome.model;
  const Scenario& scenario = model.scenario();
  const bool flow = outcome.engine == EngineKind::flow;
  const bool uses_nccl = scenario.job.backend == Backend::nccl;
  Document document{.heading = {fmt::format(
                        "Ringside prediction{} (not a measurement); low and high bound a 90% interval of the time",
                        flow ? " by the flow engine" : "")},
                    .facts = {{"kind", "prediction"},
                              {"gpu", scenario.cluster().host.name},
                              {"gpu_measured", scenario.cluster().host.measured},
                              {"nccl", uses_nccl ? Cell{scenario.nccl.version.text()} : Cell{}},
                              {"backend", std::string{backend_names[scenario.job.backend]}},
                              {"calibration", scenario.calibration ? Cell{scenario.calibration->file} : Cell{}},
                              {"engine", flow ? "flow" : "analytic"},
                              {"groups", std::ssize(scenario.placement.groups)},
                              {"library", std::string{kernel_library_names[scenario.job.library]}}}};
  Table conditions{.key = "conditions", .columns = {{"text"}}, .in_text = false};
  for (const std::string& line : describe_conditions(model)) {
    document.heading.push_back(line);
    conditions.rows.push_back({line});
  }

  const bool shows_all = !outcome.alternatives.empty();
  for (std::size_t index = 0; index < outcome.sweeps.size(); ++index) {
    const CollectiveSweep& sweep = outcome.sweeps[index];
    Predictor& predictor = sweep.predictor;
    if (shows_all) {
      document.tables.push_back(candidate_table(model, sweep.collective, outcome.alternatives[index].candidates));
      document.tables.push_back(crossover_table(model, sweep.collective, outcome.alternatives[index].crossovers));
    }
    document.tables.push_back(results_of(model, sweep));
    document.tables.back().in_text = !shows_all || predictor.candidates().empty();
    if (const auto& poor = outcome.poor_choices[index]) {
      conditions.rows.push_back({document.tables.back().notes.emplace_back(poor_choice_note(sweep.collective, *poor))});
    }
    if (flow) std::ranges::move(busiest_link_tables(scenario.topology(), sweep), std::back_inserter(document.tables));
    if (outcome.explains)
      document.tables.push_back(explanation(model, sweep.collective, predictor, sweep.predictions.front()));
  }
  document.tables.push_back(std::move(conditions));
  if (format == Format::html) document.page = std::make_shared<Page>(prediction_page(model, outcome.sweeps));
  return {std::move(document)};
}

}  // namespace ringside
