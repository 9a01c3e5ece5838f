#include "workers/common/recorder.hpp"

#include <fmt/core.h>

#include <iostream>
#include <sstream>
#include <utility>

#include "core/file.hpp"
#include "core/given.hpp"
#include "measure/records.hpp"
#include "measure/runs_table.hpp"
#include "render/format.hpp"
#include "workers/common/host.hpp"

namespace ringside {
namespace {

/// Each save rewrites the whole file, so a long run is saved only once a second. Both figures are judgements, which
/// keep the saving cheap and lose little in a crash.
constexpr std::size_t most_points_saved_singly = 500;
constexpr Seconds pause_between_saves{1};
/// nccl-tests fails a run below this share of NCCL_TESTS_MIN_BW.
constexpr double share_of_least_busbw = 0.9;

std::string json_of(const Observation& run) {
  std::ostringstream out;
  write_json(out, runs_document({&run, 1}));
  return std::move(out).str();
}

}  // namespace

Recorder::Recorder(const Benchmark& benchmark, const LaunchInfo& launch, Observation run)
    : benchmark_{benchmark}, run_{std::move(run)} {
  if (const std::string least = environment_variable("NCCL_TESTS_MIN_BW"); !least.empty()) {
    least_busbw_ = gigabytes_per_second(TextValue{least, {{}, "NCCL_TESTS_MIN_BW"}}.real(0, 1e9));
  }
  publish();
  print(table_head(benchmark, launch, run_));
}

void Recorder::add(const Row& row) {
  const std::scoped_lock lock{mutex_};
  const Call& call = row.call;
  run_.points.push_back({.size = bytes(call.span()),
                         .time = row.halves[0].time,
                         .in_place_time = row.halves[1].time,
                         .datatype = call.datatype,
                         .reduction = reduces(call.collective) ? std::optional{call.reduction} : std::nullopt,
                         .algorithm = benchmark_.algorithm,
                         .root = is_rooted(call.collective) ? std::optional{call.root} : std::nullopt,
                         .batches = row.halves[0].batches});
  for (const Row::Half& half : row.halves) {
    if (const std::int64_t wrong = half.wrong.value_or(0); wrong > 0) {
      ++totals_.failed_checks;
      run_.mark(Status::wrong_results, fmt::format("it returned wrong data, first {} at {}", counted(wrong, "element"),
                                                   format_size(bytes(call.span()))));
    }
  }
  const Bandwidth busbw = (row.busbw(row.halves[0]) + row.busbw(row.halves[1])) / 2;
  totals_.mean_busbw += (busbw - totals_.mean_busbw) / static_cast<double>(run_.points.size());
  publish();
  print(table_row(benchmark_, row));
}

void Recorder::add(const Overhead& overhead) {
  const std::scoped_lock lock{mutex_};
  run_.overheads.push_back(overhead);
  publish();
}

void Recorder::note(std::string text) {
  const std::scoped_lock lock{mutex_};
  run_.note(std::move(text));
}

bool Recorder::finish() {
  const std::scoped_lock lock{mutex_};
  finished_ = true;
  if (least_busbw_ && benchmark_.collective)
    totals_.fast_enough = totals_.mean_busbw >= *least_busbw_ * share_of_least_busbw;
  if (totals_.fast_enough == false) run_.mark(Status::failed, "its mean bus bandwidth is below NCCL_TESTS_MIN_BW");
  publish();
  print(benchmark_.collective ? table_foot(run_, totals_) : overheads_text(run_));
  return run_.status == Status::ok;
}

void Recorder::fail(Status status, std::string_view cause) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(finished_, true)) return;
  run_.mark(status, cause);
  publish();
}

void Recorder::print(const std::string& text) const {
  if (!benchmark_.records) std::cout << text << std::flush;
}

void Recorder::publish() {
  Observation run = run_;
  if (!finished_) run.mark(Status::truncated, "it ended before its last point");
  std::error_code absent;
  const bool is_due = run.points.size() <= most_points_saved_singly || since_saved_.elapsed() >= pause_between_saves;
  // A pipe cannot be rewritten, so it gets only the finished run.
  if (!benchmark_.output.empty() && (finished_ || (is_due && !std::filesystem::is_other(benchmark_.output, absent)))) {
    replace_file(benchmark_.output, json_of(run), {"--output"});
    since_saved_ = {};
  }
  if (!benchmark_.records) return;
  const auto sent = static_cast<std::ptrdiff_t>(std::exchange(points_sent_, run.points.size()));
  run.points.erase(run.points.begin(), run.points.begin() + sent);
  std::cout << record_lines(json_of(run)) << std::flush;
}

}  // namespace ringside
