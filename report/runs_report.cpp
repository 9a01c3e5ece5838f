#include <fmt/format.h>

#include <algorithm>

#include "measure/launch/progress.hpp"
#include "measure/runs_table.hpp"
#include "report/verdict_report.hpp"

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
  add("Rail", run.rail);
  add("GPU",
      run.gpus_per_thread > 1 ? fmt::format("{}, {} a thread", run.gpu, run.gpus_per_thread.value_or(1)) : run.gpu);
  add("NCCL", run.nccl);
  add("Transports", std::vector(run.transports.begin(), run.transports.end()));
  add("Stack", words_of(run.stack, " | ").value_or(""));
  add("Settings", run.env);
  for (const auto& [sign, words] : run.signs) {
    if (sign != LogSign::nvlink) add("NCCL's log", words);
  }
  for (const std::string& note : run.notes) add("Note", note);
  for (const std::string_view line : split(run.launch.error_output, "\n"))
    table.notes.push_back(fmt::format("| {}", line));
  return table;
}

Document runs_report(std::span<const Observation> runs, Format format) {
  const auto good = std::ranges::count(runs, Status::ok, &Observation::status);
  Document document = format == Format::json ? runs_document(runs) : Document{};
  document.heading = {
      fmt::format("Ringside measurements: {}, {} damaged", counted(std::ssize(runs), "run"), std::ssize(runs) - good)};
  if (format == Format::csv) document.tables.insert(document.tables.begin(), measurements_table(runs));
  for (const Observation& run : runs) {
    if (format == Format::text || format == Format::html) document.tables.push_back(run_table(run));
  }
  return document;
}

Document list_launches(const PlannedLaunches& plan) {
  const auto& [rounds, launcher, time] = plan;
  Table table{.key = "launches", .columns = {{"round"}, {"test"}, {"processes"}, {"hosts"}, {"command", "command"}}};
  for (std::int64_t round = 0; round < std::ssize(rounds); ++round) {
    for (const Test& test : rounds[round]) {
      table.rows.push_back({round + 1, test.benchmark.test(), test.placement.processes, test.placement.hosts,
                            command_for(test, launcher).text()});
    }
  }
  return {.heading = {fmt::format("Ringside would make {} launch{}, in {}{}", table.rows.size(),
                                  table.rows.size() == 1 ? "" : "es", counted(std::ssize(rounds), "round"),
                                  time ? " and about " + rough(*time) : "")},
          .facts = {{"kind", "plan"}, {"estimated_time_s", time ? Cell{time->value()} : Cell{}}},
          .tables = {std::move(table)}};
}

}  // namespace

Report report_of(const Data& data, Format format) {
  Document document = runs_report(data.runs, format);
  document.tables.push_back(skipped_table(data));
  return {std::move(document)};
}

Report report_of(const MeasureOutcome& outcome, Format format) {
  if (outcome.planned) return {list_launches(*outcome.planned)};
  if (const std::string& file = outcome.batch_script; !file.empty()) {
    return {{.heading = {fmt::format("Ringside wrote a batch script; submit it with: sbatch {}",
                                     CommandLine{{file}}.text())},
             .facts = {{"kind", "batch_script"}, {"file", file}}}};
  }
  if (const std::filesystem::path folder = outcome.mpijob_folder; !folder.empty()) {
    return {{.heading = {"Ringside wrote MPIJobs; run them with: " + CommandLine{{"bash", folder / "run.sh"}}.text(),
                         fmt::format("Their logs will be in {}, which any command takes as DATA",
                                     (folder / "logs").string())},
             .facts = {{"kind", "mpijobs"}, {"folder", outcome.mpijob_folder}}}};
  }
  Document document = runs_report(outcome.runs, format);
  // Hundreds of tables would bury the next step.
  if (outcome.is_acceptance && format == Format::text) document.tables.clear();
  if (!outcome.next_command.empty()) document.heading.push_back("To judge them: " + outcome.next_command);
  if (!outcome.file.empty()) document.heading.front() += ", written to " + outcome.file;
  return {std::move(document)};
}

}  // namespace ringside
