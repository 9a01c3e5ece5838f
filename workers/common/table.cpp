#include "workers/common/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/date.hpp"
#include "core/statistics.hpp"
#include "measure/runs_table.hpp"
#include "render/format.hpp"

namespace ringside {
namespace {

std::string heading(const Benchmark& benchmark) {
  const std::string_view statistics = benchmark.times_iterations ? "    i_min    i_max    i_p99   i_cv%" : "";
  const std::string titles =
      fmt::format("{:>9}   algbw   busbw  #wrong{}", benchmark.shows_enqueue_time ? "cputime" : "time", statistics);
  const std::string units = fmt::format("{:{}}", "     (us)  (GB/s)  (GB/s)", titles.size());
  return fmt::format(
      "#\n#{0:>74}{1:>{2}}\n"
      "#       size         count      type   redop    root{3}{3}{4}\n"
      "#        (B)    (elements)                          {5}{6}\n",
      "out-of-place", "in-place", titles.size() - 2, titles, benchmark.shows_timestamps ? "  timestamp" : "", units,
      units.substr(0, units.rfind(')') + 1));
}

/// Not through `render`, which would link every format into the worker.
std::string as_text(const Document& document) {
  std::ostringstream out;
  write_text(out, document);
  return std::move(out).str();
}

std::string comments(std::vector<std::string> lines) { return as_text({.heading = std::move(lines)}); }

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

/// The least, the most, the 99th percentile and the coefficient of variation.
std::string iteration_figures(const std::vector<double>& seconds) {
  const double average = mean(seconds);
  double squares = 0;
  for (const double time : seconds) squares += (time - average) * (time - average);
  const auto at = [&](double share) { return figure(in_microseconds(Seconds{quantile(seconds, share)})); };
  return fmt::format("  {}  {}  {} {}", at(0), at(1), at(0.99),
                     figure(100 * std::sqrt(squares / static_cast<double>(seconds.size())) / average));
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
  for (const auto& [name, value] : run.test_options) lines.push_back(fmt::format("Test option: {}={}", name, value));
  for (const auto& [key, value] : run.stack) lines.push_back(fmt::format("Stack: {}={}", key, value));
  for (const auto& [name, value] : run.env) lines.push_back(fmt::format("Setting: {}={}", name, value));
  if (!benchmark.collective) return comments(std::move(lines));
  lines.insert(lines.end(), {"", "Using devices"});
  int rank = 0;
  for (const auto& [placement, process_id, hardware, host_id] : launch.ranks) {
    lines.push_back(fmt::format(" Rank {:2} Group {:2} Pid {:6} on {:>10} device {:2} [{}] {}", rank++, placement.group,
                                process_id, placement.host, hardware.index,
                                hardware.bus.empty() ? "host" : hardware.bus, hardware.name));
  }
  return comments(std::move(lines)).append(heading(benchmark));
}

std::string table_row(const Benchmark& benchmark, const Row& row) {
  const Call& call = row.call;
  const bool shows_op = reduces(call.collective) || call.collective == Collective::sendrecv;
  std::string text =
      fmt::format("{:12}  {:12}  {:>8}  {:>6}  {:6}", call.span(), call.count, datatype_names[call.datatype],
                  shows_op ? reduction_names[call.reduction] : "none", is_rooted(call.collective) ? call.root : -1);
  for (const Row::Half& half : row.halves) {
    text += fmt::format(
        "  {} {} {} {:>7}", figure(in_microseconds(benchmark.shows_enqueue_time ? half.enqueue_time : half.time)),
        figure(in_gigabytes_per_second(row.algbw(half))), figure(in_gigabytes_per_second(row.busbw(half))),
        half.wrong ? std::to_string(*half.wrong) : "N/A");
    if (benchmark.times_iterations) text += iteration_figures(half.iteration_seconds);
  }
  // nccl-tests writes the date and the time as two words.
  if (const std::string now = date_now(); benchmark.shows_timestamps)
    text += fmt::format("  {} {}", now.substr(0, 10), now.substr(11, 8));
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
  return comments({""}) + as_text({.tables = {std::move(table)}}) + notes_text(run);
}

}  // namespace ringside
