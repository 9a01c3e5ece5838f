#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "cli/prediction_table.hpp"

namespace ringside {
namespace {

/// The sizes at which something runs between GPUs, in order and once each.
std::vector<Bytes> working_sizes(const Predictor& predictor, std::span<const Bytes> sizes) {
  std::vector<Bytes> working;
  if (!predictor.candidates().empty())
    std::ranges::copy_if(sizes, std::back_inserter(working), [](Bytes size) { return size > Bytes{}; });
  std::ranges::sort(working);
  working.erase(std::ranges::unique(working).begin(), working.end());
  return working;
}

/// Scripts may read CSV by position, so the columns that calibration added go after this table's own three.
template <class Item>
void move_calibration_last(std::vector<Item>& items) {
  constexpr int calibration_columns = 2;
  constexpr int own_columns = 3;
  std::rotate(items.end() - own_columns - calibration_columns, items.end() - own_columns, items.end());
}

/// The first size above `low`, to the byte, at which `choice` differs from what it is there. It must differ at `high`.
Bytes first_change(const std::function<Option(Bytes)>& choice, Bytes low, Bytes high) {
  const Option before = choice(low);
  while (high - low > bytes(1)) {
    const Bytes middle = bytes(whole_bytes((low + high) / 2));
    (choice(middle) == before ? low : high) = middle;
  }
  return high;
}

}  // namespace

Table candidate_table(const JobModel& model, Collective collective, Predictor& predictor,
                      std::span<const Bytes> sizes) {
  Table table{.key = "candidates",
              .title = fmt::format("{}: every candidate, fastest first", collective_names[collective]),
              .columns = prediction_columns(),
              .notes = {"nccl: whether NCCL considers it under this job's settings. It chooses by its own estimate, "
                        "not by true time."}};
  for (Column& column : table.columns) {
    if (column.key == "count" || column.key == "type" || column.key == "redop" || column.key == "root")
      column.title.clear();
  }
  table.columns.insert(table.columns.end(),
                       {{"in_nccl", "nccl"}, {"nccl_estimate_us", "its estimate", "us", 1}, {"chosen", "chosen"}});
  move_calibration_last(table.columns);

  if (model.conditions().backend == Backend::mpi) {
    for (Column& column : table.columns) {
      if (contains(column.key, "nccl")) column.title.clear();
    }
    table.notes = {"MPI is taken to choose the fastest under the default parameters."};
  }

  const Parameters& parameters = model.scenario().parameters;
  for (const Bytes size : working_sizes(predictor, sizes)) {
    const Option chosen = predictor.choose(size, parameters);
    std::vector<std::pair<Prediction, const Candidate*>> ranking;
    for (const Candidate& candidate : predictor.candidates())
      ranking.emplace_back(predictor.predict(candidate.option, size, parameters), &candidate);
    std::ranges::sort(ranking, {},
                      [](const auto& entry) { return std::pair{entry.first.time().value(), entry.second}; });
    for (const auto& [prediction, candidate] : ranking) {
      std::vector<Cell>& row = table.rows.emplace_back(prediction_row(model, collective, prediction));
      const auto estimate = candidate->in_nccl ? predictor.nccl_estimate(*candidate, size) : std::nullopt;
      row.emplace_back(candidate->in_nccl);
      row.emplace_back();
      if (estimate) row.back() = in_microseconds(*estimate);
      row.emplace_back(candidate->option == chosen);
      move_calibration_last(row);
    }
  }
  return table;
}

Table crossover_table(const JobModel& model, Collective collective, Predictor& predictor,
                      std::span<const Bytes> sizes) {
  const std::string name{collective_names[collective]};
  Table table{.key = "crossovers",
              .title = name + ": crossover sizes",
              .columns = {{"collective"},
                          {"of", "of the"},
                          {"size_bytes", "size", "B"},
                          {"size", "about"},
                          {"from", "from"},
                          {"to", "to"}}};
  const Parameters& parameters = model.scenario().parameters;
  const std::vector<Bytes> working = working_sizes(predictor, sizes);
  const auto add_changes = [&](const std::string& kind, const std::function<Option(Bytes)>& choice) {
    for (std::size_t index = 1; index < working.size(); ++index) {
      for (Bytes low = working[index - 1]; choice(low) != choice(working[index]);) {
        const Bytes change = first_change(choice, low, working[index]);
        table.rows.push_back({name, kind, whole_bytes(change), format_size(change),
                              option_name(choice(low), model.conditions().backend),
                              option_name(choice(change), model.conditions().backend)});
        low = change;
      }
    }
  };
  add_changes("chosen", [&](Bytes size) { return predictor.choose(size, parameters); });
  add_changes("fastest", [&](Bytes size) {
    const auto time = [&](const Candidate& candidate) {
      return predictor.predict(candidate.option, size, parameters).time();
    };
    return std::ranges::min(predictor.candidates(), {}, time).option;
  });
  if (table.rows.empty()) table.notes.emplace_back("None within these sizes.");
  return table;
}

}  // namespace ringside
