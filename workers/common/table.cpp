#include "workers/common/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "measure/runs_table.hpp"
#include "render/format.hpp"

namespace ringside {
namespace {

constexpr std::string_view heading =
    "#\n"
    "#                                                              out-of-place                       in-place\n"
    "#       size         count      type   redop    root     time   algbw   busbw  #wrong     time   algbw   busbw  "
    "#wrong\n"
    "#        (B)    (elements)                               (us)  (GB/s)  (GB/s)             (us)  (GB/s)  (GB/s)\n";

std::string comments(std::vector<std::string> lines) { return render_text({.heading = std::move(lines)}); }

std::string parameter_line(const Benchmark& benchmark, const Observation& run) {
  const auto [smallest, largest] = std::ranges::minmax_element(benchmark.sweep.sizes);
  return fmt::format(
      "nThread {} nGpus {} minBytes {} maxBytes {} step: {} warmup iters: {} iters: {} agg iters: {} validation: {} "
      "graph: {}",
      benchmark.threads, run.gpus_per_thread.value_or(1), whole_bytes(*smallest), whole_bytes(*largest),
      benchmark.factor ? fmt::format("{}(factor)", *benchmark.factor)
                       : fmt::format("{}(bytes)", whole_bytes(benchmark.step)),
      benchmark.warmups, benchmark.iterations, benchmark.aggregated, benchmark.checks, benchmark.graph_launches);
}

/// Two decimals, or fewer to stay within seven characters.
std::string figure(double value) {
  constexpr int width = 7;
  const int digits = static_cast<int>(fmt::formatted_size("{:.0f}", value));
  return fmt::format("{:{}.{}f}", value, width, std::clamp(width - 1 - digits, 0, 2));
}

std::string notes_text(const Observation& run) {
  std::vector<std::string> lines;
  lines.reserve(run.notes.size());
  for (const std::string& note : run.notes) lines.push_back("Note: " + note);
  return comments(std::move(lines));
}

std::string batches_text(const Observation& run) {
  // Sizes have units here, so that a script that looks for a row by its bytes finds one line.
  std::vector<std::string> lines{"Batches, out of place; the spread is the slowest less the fastest, over the median",
                                 fmt::format("{:>12} {:>9} {:>12} {:>10}  {}", "message", "calls", "median (us)",
                                             "spread (%)", "slowest rank, with its mean (us)")};
  for (const Point& point : run.points) {
    if (!point.batches) continue;
    const Batches& batches = *point.batches;
    lines.push_back(fmt::format("{:>12} {:>9} {:>12.2f} {:>10.1f}  {} of {}: {:.2f}", format_size(point.size),
                                fmt::format("{}x{}", batches.count, batches.iterations),
                                in_microseconds(batches.median), 100 * batches.spread(), batches.slowest_rank,
                                batches.slowest_host, in_microseconds(batches.slowest_rank_time)));
  }
  return comments(std::move(lines));
}

}  // namespace

std::string table_head(const Benchmark& benchmark, const LaunchInfo& launch, const Observation& run) {
  std::vector<std::string> lines{run.tool + ", a worker of Ringside"};
  if (benchmark.collective) {
    lines.push_back(fmt::format("Collective test starting: {}_perf", run.test));
    lines.push_back(parameter_line(benchmark, run));
  }
  if (benchmark.blocking != Blocking::nothing) lines.emplace_back("Blocking Enabled: wait after each call");
  if (!benchmark.algorithm.empty()) lines.push_back("Forced algorithm: " + benchmark.algorithm);
  for (const auto& [key, value] : run.stack) lines.push_back(fmt::format("Stack: {}={}", key, value));
  for (const auto& [name, value] : run.env) lines.push_back(fmt::format("Setting: {}={}", name, value));
  if (!benchmark.collective) return comments(std::move(lines));
  lines.insert(lines.end(), {"", "Using devices"});
  int rank = 0;
  for (const auto& [placement, process_id, hardware] : launch.ranks) {
    lines.push_back(fmt::format(" Rank {:2} Group {:2} Pid {:6} on {:>10} device {:2} [{}] {}", rank++, placement.group,
                                process_id, placement.host, hardware.index,
                                hardware.bus.empty() ? "host" : hardware.bus, hardware.name));
  }
  return comments(std::move(lines)).append(heading);
}

std::string table_row(const Row& row) {
  const Call& call = row.call;
  const bool shows_op = reduces(call.collective) || call.collective == Collective::sendrecv;
  std::string text =
      fmt::format("{:12}  {:12}  {:>8}  {:>6}  {:6}", call.span(), call.count, datatype_names[call.datatype],
                  shows_op ? reduction_names[call.reduction] : "none", is_rooted(call.collective) ? call.root : -1);
  for (const Row::Half& half : row.halves) {
    text += fmt::format(
        "  {} {} {} {:>7}", figure(in_microseconds(half.time)), figure(in_gigabytes_per_second(row.algbw(half))),
        figure(in_gigabytes_per_second(row.busbw(half))), half.wrong ? std::to_string(*half.wrong) : "N/A");
  }
  return text + "\n";
}

std::string table_foot(const Observation& run, const Totals& totals) {
  const auto verdict = [](bool good) { return good ? "OK" : "FAILED"; };
  return comments(
             {fmt::format("Out of bounds values : {} {}", totals.failed_checks, verdict(totals.failed_checks == 0)),
              fmt::format("Avg bus bandwidth    : {:g} {}", in_gigabytes_per_second(totals.mean_busbw),
                          totals.fast_enough ? verdict(*totals.fast_enough) : ""),
              ""}) +
         batches_text(run) + notes_text(run) +
         comments({"", fmt::format("Collective test concluded: {}_perf", run.test)});
}

std::string overheads_text(const Observation& run) {
  Table table = overheads_table(run);
  table.title = "Overheads: the median time with a construct less the time without it, on " +
                counted(run.ranks.value_or(1), "rank") + " at once";
  return comments({""}) + render_text({.tables = {std::move(table)}}) + notes_text(run);
}

}  // namespace ringside
