#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/heading.hpp"
#include "cli/overrides.hpp"
#include "cli/prediction_table.hpp"

namespace ringside {
namespace {

void note_unmeasured_algorithms(std::span<const Prediction> predictions, Table& results) {
  for (const Algorithm algorithm : algorithm_names.values()) {
    if (is_measured(algorithm) || std::ranges::count(predictions, algorithm, &Prediction::algorithm) == 0) continue;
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

std::vector<Bytes> sizes_to_show(const Job& job, Collective collective, const std::optional<std::string>& explain) {
  if (!explain) return job.sizes(collective);
  if (explain->empty()) return {std::ranges::max(job.sizes(collective))};
  return {rounded_size(collective, parse_size(*explain, {"--explain"}), element_size(job.datatype), job.ranks())};
}

}  // namespace

Document predict(const Arguments& arguments, Warnings& warnings) {
  const Scenario scenario = load_scenario(arguments, warnings);
  const JobModel model{scenario};
  const bool uses_nccl = scenario.job.backend == Backend::nccl;
  Document document{
      .heading = {"Ringside prediction (not a measurement); low and high bound a 90% interval of the time"},
      .facts = {{"kind", "prediction"},
                {"gpu", scenario.cluster.host.name},
                {"gpu_measured", scenario.cluster.host.measured},
                {"nccl", uses_nccl ? Cell{scenario.nccl.version.text()} : Cell{}},
                {"backend", std::string{backend_names[scenario.job.backend]}},
                {"calibration", unless_empty(arguments.calibration)}}};
  Table conditions{.key = "conditions", .columns = {{"text"}}, .in_text = false};
  for (const std::string& line : describe_conditions(model)) {
    document.heading.push_back(line);
    conditions.rows.push_back({line});
  }

  for (const Collective collective : scenario.job.collectives) {
    Predictor predictor{model, collective, warnings};
    const std::vector<Bytes> sizes = sizes_to_show(scenario.job, collective, arguments.explain);
    if (arguments.all_algorithms) {
      document.tables.push_back(candidate_table(model, collective, predictor, sizes));
      document.tables.push_back(crossover_table(model, collective, predictor, sizes));
    }
    Table& results =
        document.tables.emplace_back(Table{.key = "results",
                                           .title = std::string{collective_names[collective]},
                                           .columns = prediction_columns(),
                                           .in_text = !arguments.all_algorithms || predictor.candidates().empty()});
    std::vector<Prediction> predictions;
    for (const Bytes size : sizes) {
      predictions.push_back(predictor.predict(size, scenario.parameters));
      results.rows.push_back(prediction_row(model, collective, predictions.back()));
    }
    if (uses_nccl) note_unmeasured_algorithms(predictions, results);
    if (scenario.calibration) note_calibration(predictions, results);
    if (arguments.explain) {
      document.tables.push_back(explanation(model, collective, predictor, predictions.front()));
    }
  }
  document.tables.push_back(std::move(conditions));
  return document;
}

}  // namespace ringside
