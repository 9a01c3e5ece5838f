#include <fmt/core.h>

#include "report/prediction_table.hpp"
#include "tune/variables.hpp"

namespace ringside {
namespace {

/// Scripts may read CSV by position, so the columns that calibration added go after this table's own three.
template <class Item>
void move_calibration_last(std::vector<Item>& items) {
  constexpr int calibration_columns = 2;
  constexpr int own_columns = 3;
  std::rotate(items.end() - own_columns - calibration_columns, items.end() - own_columns, items.end());
}

}  // namespace

Table candidate_table(const JobModel& model, Collective collective, std::span<const RankedCandidate> candidates) {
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
  table.columns.push_back({"variables", "to force it"});

  if (model.conditions().backend == Backend::mpi) {
    for (Column& column : table.columns) {
      if (contains(column.key, "nccl")) column.title.clear();
    }
    table.notes = {"MPI is taken to choose the fastest under the default parameters."};
  }

  if (model.conditions().library != KernelLibrary::nccl)
    table.notes = {"nccl: whether NCCL considers it, where the library leaves the call to NCCL."};

  for (const auto& [prediction, in_nccl, estimate, is_chosen] : candidates) {
    std::vector<Cell>& row = table.rows.emplace_back(prediction_row(model, collective, prediction));
    row.insert(row.end(), {in_nccl, estimate ? Cell{in_microseconds(*estimate)} : Cell{}, is_chosen});
    move_calibration_last(row);
    const Option option{prediction.algorithm.value_or(Algorithm::direct), prediction.timing.protocol};
    // NCCL turns LL128 off where it can corrupt data.
    const bool is_unsafe = !in_nccl && option.protocol == Protocol::ll128;
    row.push_back(
        unless_empty(is_unsafe ? "" : assignments(variables_for(option, collective, model.conditions().backend))));
  }
  return table;
}

Table crossover_table(const JobModel& model, Collective collective, std::span<const Crossover> crossovers) {
  const std::string name{collective_names[collective]};
  Table table{.key = "crossovers",
              .title = name + ": crossover sizes",
              .columns = {{"collective"},
                          {"of", "of the"},
                          {"size_bytes", "size", "B"},
                          {"size", "about"},
                          {"from", "from"},
                          {"to", "to"}}};
  const Backend backend = model.conditions().backend;
  for (const auto& [of_fastest, size, from, to] : crossovers) {
    table.rows.push_back({name, of_fastest ? "fastest" : "chosen", whole_bytes(size), format_size(size),
                          option_name(from, backend), option_name(to, backend)});
  }
  if (table.rows.empty()) table.notes.emplace_back("None within these sizes.");
  return table;
}

}  // namespace ringside
