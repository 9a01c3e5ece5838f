#include "measure/logs/imb.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "measure/logs/mpi_test.hpp"

namespace ringside {
namespace {

/// Of a banner such as "Intel(R) MPI Benchmarks 2019 Update 1, MPI-1 part" or "MPI Benchmark Suite V3.2.4".
bool is_before_2019_update_1(const Line& banner) {
  const std::string_view release = trimmed(banner.text_after("MPI Benchmarks").value_or(""));
  const double year = to_number(release.substr(0, 4)).value_or(0);
  return year < 2019 || (year == 2019 && !contains(release, "Update"));
}

}  // namespace

void ImbReader::open(const Line& line, std::string_view name) {
  close(true);
  if (!launch_) launch_ = commands_.take();
  constexpr std::string_view several_groups = "Multi-";
  std::string_view operation = name.substr(name.starts_with(several_groups) ? several_groups.size() : 0);
  const bool ping_pong = operation.starts_with("PingPong");
  const bool streams = operation == "Uniband" || operation == "Biband";
  if (ping_pong || streams || operation.starts_with("PingPing")) operation = "sendrecv";
  benchmark_ = {.run = start_mpi_run("imb", std::string{name}, operation, line.place),
                .prefix_words = line.words().size() - line.after("Benchmarking").size() - 2};
  benchmark_->run.date = date_;
  if (benchmark_->run.collective == Collective::reduce_scatter)
    benchmark_->run.sizes_per_rank = !prints_whole_reduce_scatter_ || contains(operation, "_block");
  if (streams) {
    benchmark_->run.pacing = Pacing::batched;
    benchmark_->run.note("its time is that of one message in a stream, worked out from the rate of messages");
  }
  if (ping_pong) benchmark_->run.note("its time is one way of a ping-pong");
}

void ImbReader::close(bool whole) {
  if (!benchmark_) return;
  // Other programs say "Benchmarking" too.
  if (benchmark_->ranks) {
    Observation& run = runs_.emplace_back(std::move(benchmark_->run));
    if (!whole)
      run.mark(Status::truncated, "it is truncated: it ends without the line \"All processes entering MPI_Finalize\"");
    if (run.pacing == Pacing::batched) {
      run.groups *= std::max(1, *benchmark_->ranks / 2);
      benchmark_->ranks = 2;
    }
    finish_mpi_run(launch_.value_or(Launch{}), benchmark_->ranks, run);
  }
  benchmark_.reset();
}

bool ImbReader::read_row(const Line& line, Benchmark& benchmark) {
  const std::vector<double> figures = line.leading_numbers(benchmark.prefix_words);
  const std::vector<std::string>& columns = benchmark.columns;
  if (figures.empty() || columns.empty() || line.cut) return false;
  if (line.text_after("out-of-mem") || line.text_after("time-out") || line.text_after("int-overflow")) {
    benchmark.run.note("it skipped sizes for want of memory or time");
    return true;
  }
  if (figures.size() != columns.size()) return false;
  const auto figure = [&](std::initializer_list<std::string_view> names) -> std::optional<double> {
    const auto column = std::ranges::find_first_of(columns, names);
    return column == columns.end() ? std::nullopt : std::optional{figures[column - columns.begin()]};
  };
  // The mean over ranks, as in nccl-tests.
  auto time = figure({"t_avg[usec]", "t[usec]", "t_pure[usec]"});
  // Uniband and Biband give only rates, summed over all senders.
  if (const auto messages = figure({"Msg/sec"}); messages && !time) {
    const int senders = benchmark.ranks.value_or(2) / (benchmark.run.test.ends_with("Biband") ? 1 : 2);
    time = in_microseconds(Seconds{senders / *messages});
  }
  if (!time) return false;
  if (figure({"defects"}) > 0) {
    benchmark.run.mark(Status::wrong_results, fmt::format("it returned wrong data at line {}", line.place.line));
  }
  add_mpi_point(figure({"#bytes"}).value_or(0), microseconds(*time), benchmark.run);
  return true;
}

bool ImbReader::read(const Line& line) {
  if (const Words name = line.after("Benchmarking"); name.size() == 1 && line.text_after("# Benchmarking ")) {
    open(line, name.front());
  } else if (const bool ends = line.text_after("entering MPI_Finalize").has_value();
             ends || (line.has("#") && line.text_after("MPI Benchmark"))) {
    close(ends);
    launch_.reset();
    date_.clear();
    if (!ends) prints_whole_reduce_scatter_ = is_before_2019_update_1(line);
  } else if (line.text_after("# Date ")) {
    date_ = line.text_after(" : ").value_or("");
  } else if (!benchmark_) {
    return false;
  } else if (const auto ranks = line.count_after("#processes =", most_ranks); ranks > 0) {
    benchmark_->ranks = ranks;
  } else if (const auto members = line.count_after("groups of", most_ranks); members > 0) {
    benchmark_->ranks = members;
    benchmark_->run.groups = std::max(1, line.count_after("# (", most_ranks).value_or(1));
  } else if (line.has("#repetitions")) {
    const Words words = line.words().subspan(std::min(benchmark_->prefix_words, line.words().size()));
    benchmark_->columns.assign(words.begin(), words.end());
  } else {
    return read_row(line, *benchmark_);
  }
  return true;
}

bool ImbReader::fail(const Failure& failure) {
  if (!benchmark_ || !benchmark_->ranks || failure.from_nccl_tests) return false;
  if (benchmark_->run.status == Status::ok) benchmark_->run.mark(failure.status, failure.cause);
  return true;
}

std::vector<Observation> ImbReader::finish() && {
  close(false);
  return std::move(runs_);
}

}  // namespace ringside
