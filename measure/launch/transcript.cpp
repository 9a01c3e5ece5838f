#include "measure/launch/transcript.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <regex>
#include <sstream>

#include "core/date.hpp"
#include "measure/logs/failure.hpp"
#include "measure/logs/formats.hpp"

namespace ringside {
namespace {

// Judgements: enough output to show why a launch failed, and little enough to store with every run.
constexpr std::size_t lines_kept = 40;
constexpr std::size_t longest_line_kept = 300;

/// Open MPI labels each block that it reads from a rank, and a busy mpirun's blocks start in the middle of a line.
std::string without_labels(std::string_view line) {
  static const std::regex label{R"((\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4})?(\[\d+,\d+\])?<stdout>:)"};
  return contains(line, "<stdout>:") ? std::regex_replace(std::string{line}, label, "") : std::string{line};
}

Observation as_requested(const Test& test) {
  const Benchmark& benchmark = test.benchmark;
  Observation run{.tool = std::string{worker_names[benchmark.backend]},
                  .test = benchmark.test(),
                  .date = date_now(),
                  .backend = benchmark.backend,
                  .collective = benchmark.collective,
                  .nodes = test.placement.nodes,
                  .hosts = test.placement.hosts};
  if (benchmark.gpus_per_thread) run.ranks = test.placement.processes * benchmark.threads * *benchmark.gpus_per_thread;
  if (benchmark.backend == Backend::nccl) run.gpus_per_thread = benchmark.gpus_per_thread;
  for (const auto& [name, value] : test.env) record_variable(name, value, run.env);
  run.mark(Status::truncated, "it has not started to measure");
  return run;
}

}  // namespace

LaunchOutputReader::LaunchOutputReader(const Test& test, std::string command) : test_{test}, run_{as_requested(test)} {
  run_.launch.command = std::move(command);
}

bool LaunchOutputReader::read(std::string_view line) {
  if (const std::string plain = without_labels(line); contains(plain, record_marker)) {
    const auto record = assembler_.add(plain);
    return record && take_record(*record);
  }
  if (const std::size_t start = line.find(info_marker); start != std::string_view::npos) {
    debug_.read(line.substr(start + info_marker.size()));
  } else if (!trimmed(line).empty()) {
    remember(line);
  }
  return false;
}

bool LaunchOutputReader::take_record(const std::string& json) {
  std::istringstream stream{json};
  Input input{stream, "a record"};
  FileContents contents;
  try {
    contents = read_json(input);
  } catch (const InputError&) {
    contents = {};
  }
  lost_record_ = lost_record_ || contents.runs.size() != 1;
  if (contents.runs.size() != 1) return false;

  Observation& next = contents.runs.front();
  run_.points.insert(run_.points.end(), next.points.begin(), next.points.end());
  next.points = std::move(run_.points);
  next.launch = std::move(run_.launch);
  // A launch that dies early knows its hosts only by the user's names, so all launches go by those.
  const std::vector<std::string>& named = test_.placement.hosts;
  if (named.size() > 1 && named.size() == next.hosts.size()) next.hosts = named;
  run_ = std::move(next);
  has_record_ = true;
  return true;
}

void LaunchOutputReader::remember(std::string_view line) {
  line = trimmed(line).substr(0, longest_line_kept);
  last_lines_.emplace_back(line);
  if (last_lines_.size() > lines_kept) last_lines_.pop_front();

  Line parsed;
  parsed.assign(line, {}, false);
  for (const std::string_view kind : {usage_refusal, host_refusal}) {
    const auto reason = parsed.text_after(run_.tool + std::string{kind});
    if (!reason || !refusal_.empty()) continue;
    misused_ = kind == usage_refusal;
    refusal_ = fmt::format("{}{}", misused_ ? "" : "cannot run on ", *reason);
  }
  if (const auto failure = failure_in(parsed); failure && !first_failure_)
    first_failure_ = {failure->status == Status::timeout ? Status::timeout : Status::crashed, std::string{line}};
}

void LaunchOutputReader::judge_failure(const Ending& ending) {
  if (ending.exit_status > signalled && ending.exit_status < signalled + SIGRTMIN)
    run_.launch.signal = ending.exit_status.value_or(0) - signalled;
  // A failure that the worker reported itself is more precise than its exit status.
  if (run_.status > Status::truncated) return;
  if (!refusal_.empty()) {
    run_.mark(Status::failed, refusal_);
    return;
  }
  const auto signal = run_.launch.signal;
  std::string cause = signal ? fmt::format("it was ended by signal {} ({})", *signal, strsignal(*signal))
                             : fmt::format("it exited with status {}", ending.exit_status.value_or(0));
  const auto has_words = [](const std::string& line) { return !normalized_name(line).empty(); };
  if (const auto said = std::ranges::find_if(last_lines_, has_words); first_failure_ || said != last_lines_.end())
    cause += fmt::format(" after \"{}\"", first_failure_ ? first_failure_->cause : *said);
  const Status unexplained = has_record_ || signal ? Status::crashed : Status::failed;
  run_.mark(first_failure_ ? first_failure_->status : unexplained, cause);
}

void LaunchOutputReader::finish(const Ending& ending, const std::optional<Stop>& stop) {
  run_.launch.exit_status = ending.exit_status;
  run_.launch.signal = ending.signal;
  debug_.describe(run_);
  if (stop && run_.status == Status::truncated) run_.status = Status::ok;
  if (stop) {
    run_.mark(stop->status, stop->cause);
  } else if (ending.exit_status != 0) {
    judge_failure(ending);
  }
  if (lost_record_) {
    run_.mark(Status::failed,
              "other output was mixed into its results; send that to a file, for example with NCCL_DEBUG_FILE");
  }
  if (!has_record_ && !stop) run_.mark(Status::failed, "it printed no result; check --launcher and --worker");
  const int processes = test_.placement.processes;
  if (has_record_ && run_.groups == 1 && run_.ranks == test_.benchmark.threads * run_.gpus_per_thread.value_or(1) &&
      processes > 1) {
    run_.mark(
        Status::no_mpi,
        fmt::format("{} processes were asked for, and one ran alone; use the launcher of the worker's MPI", processes));
  }
  if (run_.status != Status::ok) run_.launch.error_output = fmt::format("{}", fmt::join(last_lines_, "\n"));
}

}  // namespace ringside
