#include "measure/logs/osu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "measure/logs/mpi_test.hpp"

namespace ringside {
namespace {

/// Where OSU's collective tests end without -m.
constexpr Bytes default_largest_size = mebibytes(1);
constexpr double bytes_per_megabyte = 1e6;
/// A row's numbers always have two decimals or more.
constexpr std::size_t fewest_decimals = 2;

/// "Allgatherv" of "MPI-CUDA Non-blocking Allgatherv Latency Test v7.4".
std::string_view operation_of(Words title) {
  const auto skipped = [](std::string_view word) {
    return normalized_name(word) == "nonblocking" || normalized_name(word) == "persistent";
  };
  const auto word = std::find_if_not(title.begin() + 1, title.end(), skipped);
  return word == title.end() ? "" : *word;
}

}  // namespace

void OsuReader::open(const Line& line, std::string_view title) {
  close();
  const Words words = line.after("OSU");
  const std::string name = normalized_name(title);
  const std::string_view operation = operation_of(words);
  const bool streams = contains(name, "bandwidth") && !contains(name, "put") && !contains(name, "get");
  const bool between_two = streams || operation == "Latency";
  Test test{start_mpi_run("osu", std::string{trimmed(title.substr(0, title.rfind(" Test")))},
                          between_two ? "sendrecv" : operation, line.place),
            commands_.take()};
  Observation& run = test.run;
  if (words.front().starts_with("NCCL") || words.front().starts_with("RCCL")) {
    run.backend = Backend::nccl;
  } else if (!words.front().starts_with("MPI") || words.front().starts_with("MPI_")) {
    // One-sided operations, OpenSHMEM and UPC.
    run.collective.reset();
    run.sizes_per_rank = false;
  }
  run.device_buffers = words.front().starts_with("MPI-");
  if (between_two) test.ranks = 2;
  if (streams) {
    test.streams = contains(name, "bidirectional") ? 2 : 1;
    run.pacing = Pacing::batched;
    run.note("its time is that of one message in a stream, worked out from the bandwidth");
  } else if (between_two) {
    run.note("its time is one way of a ping-pong");
  }
  test.prefix_words = line.words().size() - words.size() - (line.text_after("# OSU ") ? 2 : 1);
  test_ = std::move(test);
}

void OsuReader::read_heading(const Line& line, Test& test) {
  // Every column's heading ends in its unit, except Size and Iterations.
  test.has_size = line.has("Size");
  test.last_size = -1;
  test.columns = test.has_size ? 1 : 0;
  test.value_column = test.columns;
  bool pure = false;
  for (const std::string_view word : line.words().subspan(std::min(test.prefix_words, line.words().size()))) {
    if (std::exchange(pure, word == "Pure")) test.value_column = test.columns;
    if (word.ends_with(')') || word.ends_with("/s") || word == "Iterations" || word == "Transmit") ++test.columns;
  }
  test.has_transmit_size = line.has("Transmit");
  if (test.has_transmit_size) test.run.test_options["datatype"] = "derived";
}

bool OsuReader::read_row(const Line& line, Test& test) {
  const std::vector<double> figures = line.leading_numbers(test.prefix_words, {"Pass", "Fail"});
  if (test.columns <= test.value_column || figures.empty()) return false;
  const std::string_view last = line.words().back();
  const bool lost_digits =
      figures.size() == test.value_column + 1 && last.size() - std::min(last.find('.'), last.size()) <= fewest_decimals;
  if (line.cut && (figures.size() < test.columns || (lost_digits && to_number(last)))) {
    test.run.mark(Status::truncated, "it is truncated: its last row is cut off");
    return true;
  }
  if (figures.size() != test.columns) return false;
  const double size = test.has_size ? figures.front() : 0;
  const double value = figures[test.value_column];
  // OSU prints no footer, so later output that happens to be numbers must not count.
  if (!contains(line.words()[test.prefix_words + test.value_column], ".") || size <= test.last_size) return false;
  test.last_size = size;
  if (line.has("Fail"))
    test.run.mark(Status::wrong_results, fmt::format("it returned wrong data at line {}", line.place.line));
  add_mpi_point(
      test.has_transmit_size ? figures.back() : size,
      test.streams > 0 ? Bytes{size * test.streams} / Bandwidth{value * bytes_per_megabyte} : microseconds(value),
      test.run);
  return true;
}

bool OsuReader::read(const Line& line) {
  if (const auto title = line.text_after("OSU ");
      title && line.has("Test") && line.has("OSU") &&
      ((line.has("#") && line.text_after("# OSU ")) || (line.words().front() == "OSU" && title->starts_with("MPI")))) {
    open(line, *title);
    return true;
  }
  if (!test_) return false;
  if (line.text_after("DATA VALIDATION ERROR"))
    test_->run.mark(Status::wrong_results, "it reports a data validation error");
  if (!line.has("#") && line.words().front() != "Size") return read_row(line, *test_);
  if (const auto pairs = line.count_after("pairs:", most_ranks); pairs > 0) {
    test_->run.groups = pairs.value_or(1);
    test_->streams *= test_->run.groups;
  } else if (line.has("Size") || line.text_after("Latency(us)")) {
    // With several datatypes, each has a table of its own.
    read_heading(line, *test_);
  } else if (line.text_after("on HOST (H) and Receive Buffer on HOST")) {
    test_->run.device_buffers = false;
  } else {
    return false;
  }
  return true;
}

bool OsuReader::fail(const Failure& failure) {
  if (failure.from_nccl_tests) close();
  if (test_ && test_->run.status == Status::ok) test_->run.mark(failure.status, failure.cause);
  return test_.has_value();
}

void OsuReader::close() {
  if (!test_) return;
  // OSU may lower a larger limit by itself, to fit its memory.
  const double expected = std::min(test_->launch.largest_size.value(), default_largest_size.value());
  if (test_->has_size && expected > 0 && 2 * test_->last_size <= expected) {
    test_->run.mark(Status::truncated, "it is truncated: it ends before the size that -m asked for");
  }
  finish_mpi_run(test_->launch, test_->ranks, test_->run);
  runs_.push_back(std::move(test_->run));
  test_.reset();
}

std::vector<Observation> OsuReader::finish() && {
  close();
  return std::move(runs_);
}

}  // namespace ringside
