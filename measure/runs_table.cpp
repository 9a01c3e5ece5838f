#include "measure/runs_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

template <class Enum, std::size_t Count>
Cell name_of(std::optional<Enum> value, const Names<Enum, Count>& names) {
  return value ? Cell{std::string{names[*value]}} : Cell{};
}

/// Rounds to twelve digits, which hides the floating-point error of converting to seconds and back.
double printed_microseconds(Seconds time) { return std::stod(fmt::format("{:.12g}", in_microseconds(time))); }

Cell in_place_cell(const Point& point) {
  return point.in_place_time ? Cell{printed_microseconds(*point.in_place_time)} : Cell{};
}

Cell backend_of(const Observation& run) {
  return run.backend_is_known ? Cell{std::string{backend_names[run.backend]}} : Cell{};
}

Cell or_unknown(Cell cell) { return std::holds_alternative<std::monostate>(cell) ? Cell{"unknown"} : std::move(cell); }

void add_batch_columns(const Observation& run, Table& table) {
  table.columns.insert(table.columns.end(), {{"root"},
                                             {"batches"},
                                             {"iterations"},
                                             {"median_us", "median", "us"},
                                             {"fastest_us"},
                                             {"slowest_us"},
                                             {"spread_percent", "spread", "%", 1},
                                             {"slowest_rank", "slowest rank"},
                                             {"slowest_host"},
                                             {"slowest_rank_us"}});
  for (std::size_t index = 0; index < run.points.size(); ++index) {
    std::vector<Cell>& row = table.rows[index];
    row.push_back(cell_of(run.points[index].root));
    if (const auto& batches = run.points[index].batches) {
      row.insert(row.end(), {batches->count, batches->iterations, printed_microseconds(batches->median),
                             printed_microseconds(batches->fastest), printed_microseconds(batches->slowest),
                             100 * batches->spread(), batches->slowest_rank, batches->slowest_host,
                             printed_microseconds(batches->slowest_rank_time)});
    }
    row.resize(table.columns.size());
  }
}

}  // namespace

std::string run_name(const Observation& run) {
  if (!run.name.empty()) return run.name;
  return run.source.line > 0 ? fmt::format("{}:{}", run.source.source, run.source.line) : run.source.source;
}

std::string job_name(const Observation& run) {
  if (run.is_rail_test()) {
    return fmt::format("ib_{}_bw{}{}{}", run.test_options.at("rdma"), run.rail.empty() ? "" : " on " + run.rail,
                       run.test_options.contains("direction") ? ", both ways" : "",
                       run.test_options.contains("buffers") ? ", GPU memory" : "");
  }
  std::string words = run.test.empty() ? "unknown collective" : run.test;
  if (run.collective) words = collective_names[*run.collective];
  if (run.ranks) words += ", " + counted(*run.ranks, "rank");
  if (run.nodes) words += " on " + counted(*run.nodes, "node");
  if (run.groups > 1) words += fmt::format(" in each of {} groups", run.groups);
  for (const auto& [name, value] : run.test_options) words += fmt::format(", {}={}", name, value);
  return words;
}

Bandwidth bus_bandwidth(const Observation& run, Bytes size, Seconds time) {
  if (!run.collective || !run.ranks) return size / time;
  return bus_bandwidth(*run.collective, size, time, *run.ranks);
}

Table points_table(const Observation& run) {
  const bool shows_choice = !run.points.empty() && !run.points.back().algorithm.empty();
  Table table{.key = "points",
              .columns = {{"size_bytes", "size", "B"},
                          {"type", "type"},
                          {"redop", "redop"},
                          {"time_us", "time", "us"},
                          {"algbw_GBps", "algbw", "GB/s"},
                          {"busbw_GBps", "busbw", "GB/s"},
                          {"in_place_time_us", "in place", "us"},
                          {"algorithm", shows_choice ? "algorithm" : ""},
                          {"protocol", shows_choice && run.backend == Backend::nccl ? "protocol" : ""}}};
  for (const Point& point : run.points) {
    std::optional<double> algbw;
    std::optional<double> busbw;
    if (run.collective && run.ranks) {
      algbw = in_gigabytes_per_second(algorithm_bandwidth(*run.collective, point.size, point.time, *run.ranks));
      busbw = in_gigabytes_per_second(bus_bandwidth(run, point.size, point.time));
    }
    table.rows.push_back({whole_bytes(point.size), name_of(point.datatype, datatype_names),
                          name_of(point.reduction, reduction_names), printed_microseconds(point.time), cell_of(algbw),
                          cell_of(busbw), in_place_cell(point), unless_empty(point.algorithm),
                          unless_empty(point.protocol)});
  }
  if (std::ranges::any_of(run.points, [](const Point& point) { return point.batches.has_value(); }))
    add_batch_columns(run, table);
  return table;
}

Table overheads_table(const Observation& run) {
  Table table{.key = "overheads",
              .columns = {{"name", "construct"},
                          {"size_bytes", "size", "B"},
                          {"threads", "threads"},
                          {"time_us", "time", "us", 3},
                          {"deviation_us", "deviation", "us", 3},
                          {"rate_GBps", "rate", "GB/s"}}};
  for (const Overhead& overhead : run.overheads) {
    const bool has_rate = is_reduction(overhead.construct) && overhead.time > Seconds{};
    table.rows.push_back({std::string{construct_names[overhead.construct]},
                          overhead.size > Bytes{} ? Cell{whole_bytes(overhead.size)} : Cell{}, overhead.threads,
                          printed_microseconds(overhead.time), printed_microseconds(overhead.deviation),
                          has_rate ? Cell{in_gigabytes_per_second(overhead.size / overhead.time)} : Cell{}});
  }
  return table;
}

Table runs_table(std::span<const Observation> runs) {
  Table table{.key = "runs", .in_text = false};
  for (const char* key : {"run",
                          "tool",
                          "test",
                          "date",
                          "backend",
                          "collective",
                          "could_be",
                          "nodes",
                          "ranks",
                          "groups",
                          "group_stride",
                          "evenly_spread",
                          "sizes_per_rank",
                          "hosts",
                          "gpu",
                          "gpus_per_thread",
                          "device_buffers",
                          "pacing",
                          "nccl",
                          "env",
                          "transports",
                          "channels",
                          "status",
                          "problem",
                          "notes",
                          "points",
                          "overheads",
                          "stack",
                          "command",
                          "exit_status",
                          "signal",
                          "error_output",
                          "test_options",
                          "log_signs",
                          "rail",
                          "leaves"}) {
    table.columns.push_back({key});
  }
  for (const Observation& run : runs) {
    std::vector<std::string> possible_collectives;
    possible_collectives.reserve(run.possible_collectives.size());
    for (const Collective collective : run.possible_collectives)
      possible_collectives.emplace_back(collective_names[collective]);
    Variables signs;
    for (const auto& [sign, words] : run.signs) signs[std::string{log_sign_names[sign]}] = words;
    table.rows.push_back({run_name(run),
                          run.tool,
                          unless_empty(run.test),
                          unless_empty(run.date),
                          backend_of(run),
                          name_of(run.collective, collective_names),
                          std::move(possible_collectives),
                          cell_of(run.nodes),
                          cell_of(run.ranks),
                          run.groups,
                          cell_of(run.group_stride),
                          run.evenly_spread,
                          run.sizes_per_rank,
                          run.hosts,
                          unless_empty(run.gpu),
                          cell_of(run.gpus_per_thread),
                          run.device_buffers,
                          std::string{pacing_names[run.pacing]},
                          unless_empty(run.nccl),
                          run.env,
                          std::vector(run.transports.begin(), run.transports.end()),
                          cell_of(run.channels),
                          std::string{status_names[run.status]},
                          unless_empty(run.problem),
                          run.notes,
                          std::make_shared<const Table>(points_table(run)),
                          std::make_shared<const Table>(overheads_table(run)),
                          run.stack,
                          unless_empty(run.launch.command),
                          cell_of(run.launch.exit_status),
                          cell_of(run.launch.signal),
                          unless_empty(run.launch.error_output),
                          run.test_options,
                          std::move(signs),
                          unless_empty(run.rail),
                          run.leaves});
  }
  return table;
}

Document runs_document(std::span<const Observation> runs) {
  return {.facts = {{"kind", "measurements"}}, .tables = {runs_table(runs)}};
}

Table measurements_table(std::span<const Observation> runs) {
  Table table{.key = "measurements", .in_text = false, .in_json = false};
  for (const char* key : {"run",
                          "collective",
                          "nodes",
                          "ranks",
                          "backend",
                          "status",
                          "date",
                          "gpus_per_thread",
                          "nccl",
                          "hosts",
                          "env",
                          "groups",
                          "pacing",
                          "sizes_per_rank",
                          "size_bytes",
                          "time_us",
                          "in_place_time_us",
                          "type",
                          "redop",
                          "gpu",
                          "test_options",
                          "rail"}) {
    table.columns.push_back({key});
  }
  for (const Observation& run : runs) {
    // An overheads run has no points, so its CSV row would read back as a truncated run.
    if (run.status == Status::ok && !run.overheads.empty()) continue;
    const auto add = [&](const Point& point, bool is_measured) {
      table.rows.push_back({run_name(run),
                            or_unknown(name_of(run.collective, collective_names)),
                            or_unknown(cell_of(run.nodes)),
                            or_unknown(cell_of(run.ranks)),
                            backend_of(run),
                            std::string{status_names[run.status]},
                            run.date,
                            cell_of(run.gpus_per_thread),
                            run.nccl,
                            run.hosts,
                            run.env,
                            run.groups,
                            std::string{pacing_names[run.pacing]},
                            run.sizes_per_rank,
                            is_measured ? Cell{whole_bytes(point.size)} : Cell{},
                            is_measured ? Cell{printed_microseconds(point.time)} : Cell{},
                            in_place_cell(point),
                            name_of(point.datatype, datatype_names),
                            name_of(point.reduction, reduction_names),
                            run.gpu,
                            run.test_options,
                            run.rail});
    };
    for (const Point& point : run.points) add(point, true);
    if (run.points.empty()) add({}, false);
  }
  return table;
}

}  // namespace ringside
