#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/data.hpp"
#include "measure/runs_table.hpp"
#include "report/format.hpp"

namespace ringside {
namespace {

std::string job_words(const Observation& run) {
  std::string words = run.test.empty() ? "unknown collective" : run.test;
  if (run.collective) words = collective_names[*run.collective];
  if (run.ranks) words += ", " + counted(*run.ranks, "rank");
  if (run.nodes) words += " on " + counted(*run.nodes, "node");
  if (run.groups > 1) words += fmt::format(" in each of {} groups", run.groups);
  return words;
}

Table run_table(const Observation& run) {
  Table table = points_table(run);
  table.in_json = false;
  table.title = fmt::format("{}: {} ({}): {}", run_name(run), job_words(run), run.tool, status_names[run.status]);
  const auto add = [&](std::string_view label, const Cell& value) {
    if (const auto words = words_of(value, ", "); words && !words->empty())
      table.notes.push_back(fmt::format("{}: {}", label, *words));
  };
  add("Not usable", run.problem);
  add("Hosts", abridged(run.hosts, 8));
  add("GPU",
      run.gpus_per_thread > 1 ? fmt::format("{}, {} a thread", run.gpu, run.gpus_per_thread.value_or(1)) : run.gpu);
  add("NCCL", run.nccl);
  add("Transports", std::vector(run.transports.begin(), run.transports.end()));
  add("Settings", run.env);
  for (const std::string& note : run.notes) add("Note", note);
  return table;
}

}  // namespace

Document read(const Arguments& arguments, std::istream& in, Warnings& warnings) {
  Arguments completed = arguments;
  if (completed.data.empty() && isatty(STDIN_FILENO) == 0) completed.data = {"-"};
  const Data data = load_data(completed, in, warnings);

  const auto good = std::ranges::count(data.runs, Status::ok, &Observation::status);
  Document document{.heading = {fmt::format("Ringside measurements: {}, {} damaged",
                                            counted(std::ssize(data.runs), "run"), std::ssize(data.runs) - good)},
                    .facts = {{"kind", "measurements"}},
                    .tables = {measurements_table(data.runs), runs_table(data.runs)}};
  for (const Observation& run : data.runs) {
    document.tables.push_back(run_table(run));
    if (run.status != Status::ok) {
      warnings.add({run_name(run)}, run.problem);
    } else if (const auto missing = missing_fact(run)) {
      warnings.add({run.source.source}, *missing);
    }
  }
  document.tables.push_back(skipped_table(data));
  return document;
}

}  // namespace ringside
