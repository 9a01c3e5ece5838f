#include "cli/runs_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/data.hpp"
#include "measure/runs_table.hpp"
#include "report/format.hpp"

namespace ringside {
namespace {

Table run_table(const Observation& run) {
  Table table = run.overheads.empty() ? points_table(run) : overheads_table(run);
  table.in_json = false;
  table.title = fmt::format("{}: {} ({}): {}", run_name(run), job_name(run), run.tool, status_names[run.status]);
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
  add("Stack", words_of(run.stack, " | ").value_or(""));
  add("Settings", run.env);
  for (const std::string& note : run.notes) add("Note", note);
  for (const std::string_view line : split(run.launch.error_output, "\n"))
    table.notes.push_back(fmt::format("| {}", line));
  return table;
}

}  // namespace

Document runs_report(std::span<const Observation> runs, const Output& output, Warnings& warnings) {
  const auto good = std::ranges::count(runs, Status::ok, &Observation::status);
  Document document = output.has(Format::json) ? runs_document(runs) : Document{};
  document.heading = {
      fmt::format("Ringside measurements: {}, {} damaged", counted(std::ssize(runs), "run"), std::ssize(runs) - good)};
  if (output.has(Format::csv)) document.tables.insert(document.tables.begin(), measurements_table(runs));
  for (const Observation& run : runs) {
    if (output.has(Format::text) || output.has(Format::html)) document.tables.push_back(run_table(run));
    if (run.status != Status::ok) {
      warnings.add({run_name(run)}, run.problem);
    } else if (const auto missing = missing_fact(run)) {
      warnings.add({run.source.source}, *missing);
    }
  }
  return document;
}

}  // namespace ringside
