#include "measure/runs_table.hpp"

#include <fmt/core.h>

#include <cmath>

namespace ringside {
namespace {

template <class Enum, std::size_t Count>
Cell name_of(std::optional<Enum> value, const Names<Enum, Count>& names) {
  return value ? Cell{std::string{names[*value]}} : Cell{};
}

/// Twelve digits, so that a time prints as it was read and not as its way through seconds left it.
double printed_microseconds(Seconds time) { return std::stod(fmt::format("{:.12g}", in_microseconds(time))); }

Cell backend_of(const Observation& run) {
  return run.backend_is_known ? Cell{std::string{backend_names[run.backend]}} : Cell{};
}

Cell or_unknown(Cell cell) { return std::holds_alternative<std::monostate>(cell) ? Cell{"unknown"} : std::move(cell); }

}  // namespace

std::string run_name(const Observation& run) {
  if (!run.name.empty()) return run.name;
  return run.source.line > 0 ? fmt::format("{}:{}", run.source.source, run.source.line) : run.source.source;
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
                          {"protocol", shows_choice ? "protocol" : ""}}};
  for (const Point& point : run.points) {
    std::optional<double> algbw;
    std::optional<double> busbw;
    if (run.collective && run.ranks) {
      algbw = in_gigabytes_per_second(algorithm_bandwidth(*run.collective, point.size, point.time, *run.ranks));
      busbw = *algbw * bus_factor(*run.collective, *run.ranks);
    }
    table.rows.push_back({whole_bytes(point.size), name_of(point.datatype, datatype_names),
                          name_of(point.reduction, reduction_names), printed_microseconds(point.time), cell_of(algbw),
                          cell_of(busbw),
                          point.in_place_time ? Cell{printed_microseconds(*point.in_place_time)} : Cell{},
                          unless_empty(point.algorithm), unless_empty(point.protocol)});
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
                          "points"}) {
    table.columns.push_back({key});
  }
  for (const Observation& run : runs) {
    std::vector<std::string> could_be;
    could_be.reserve(run.could_be.size());
    for (const Collective collective : run.could_be) could_be.emplace_back(collective_names[collective]);
    table.rows.push_back({run_name(run),
                          run.tool,
                          unless_empty(run.test),
                          unless_empty(run.date),
                          backend_of(run),
                          name_of(run.collective, collective_names),
                          std::move(could_be),
                          cell_of(run.nodes),
                          cell_of(run.ranks),
                          run.groups,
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
                          std::make_shared<const Table>(points_table(run))});
  }
  return table;
}

Table measurements_table(std::span<const Observation> runs) {
  Table table{.key = "measurements", .in_text = false, .in_json = false};
  for (const char* key : {"run", "collective", "nodes", "ranks", "backend", "status", "date", "gpus_per_thread", "nccl",
                          "hosts", "env", "groups", "pacing", "sizes_per_rank", "size_bytes", "time_us"}) {
    table.columns.push_back({key});
  }
  for (const Observation& run : runs) {
    const auto add = [&](Cell size, Cell time) {
      table.rows.push_back({run_name(run), or_unknown(name_of(run.collective, collective_names)),
                            or_unknown(cell_of(run.nodes)), or_unknown(cell_of(run.ranks)), backend_of(run),
                            std::string{status_names[run.status]}, run.date, cell_of(run.gpus_per_thread), run.nccl,
                            run.hosts, run.env, run.groups, std::string{pacing_names[run.pacing]}, run.sizes_per_rank,
                            std::move(size), std::move(time)});
    };
    for (const Point& point : run.points) add(whole_bytes(point.size), printed_microseconds(point.time));
    if (run.points.empty()) add({}, {});
  }
  return table;
}

}  // namespace ringside
