#include "measure/launch/transcript.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "core/date.hpp"
#include "core/regex.hpp"
#include "measure/logs/failure.hpp"
#include "measure/logs/formats.hpp"

namespace ringside {
namespace {

// Judgements: enough output to show why a launch failed, and little enough to store with every run.
constexpr std::size_t lines_kept = 40;
constexpr std::size_t longest_line_kept = 300;
/// Far more than any table, so that only a flood of errors is cut.
constexpr std::size_t longest_text = std::size_t{64} << 20U;

/// Slurm's words for the end of the whole job, which says nothing of the hosts of one launch.
constexpr auto signs_of_lost_allocation = std::to_array<std::string_view>(
    {"DUE TO TIME LIMIT", "DUE TO PREEMPTION", "Job/step already completing or completed",
     "Unable to confirm allocation", "Unable to contact slurm controller"});

/// The status with which Intel MPI's mpirun reports any signal.
constexpr int intel_signal_status = 255;
constexpr int srun_out_of_memory = 253;

/// Open MPI labels each block that it reads from a rank, and a busy mpirun's blocks start in the middle of a line.
std::string without_labels(std::string_view line) {
  static const Regex label{R"((\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4})?(\[\d+,\d+\])?<stdout>:)"};
  return contains(line, "<stdout>:") ? label.replace_in(std::string{line}, "") : std::string{line};
}

}  // namespace

RequestedLaunch as_requested(const Test& test, const Variables& environment) {
  const Benchmark& benchmark = test.benchmark;
  Observation run{
      .tool = std::string{test.tool == Tool::worker ? worker_names[benchmark.backend] : tool_names[test.tool]},
      .test = benchmark.test(),
      .date = date_now(),
      .backend = benchmark.backend,
      .collective = benchmark.collective,
      .nodes = test.placement.nodes,
      .hosts = test.placement.hosts,
      .test_options = benchmark.test_options(),
      .env = library_settings(environment)};
  if (benchmark.gpus_per_thread) run.ranks = test.placement.processes * benchmark.threads * *benchmark.gpus_per_thread;
  if (benchmark.backend == Backend::nccl) run.gpus_per_thread = benchmark.gpus_per_thread;
  for (const auto& [name, value] : test.env) record_variable(name, value, run.env);
  run.mark(Status::truncated, "it has not started to measure");
  return {std::move(run), test.placement.processes, benchmark.threads};
}

bool LaunchOutputReader::read(std::string_view line) {
  if (const std::string plain = without_labels(line); contains(plain, record_marker)) {
    const auto record = assembler_.add(plain);
    return record && take_record(*record);
  }
  if (const std::size_t start = line.find(info_marker); start != std::string_view::npos) {
    debug_.read(line.substr(start + info_marker.size()));
    // A piece of a row may stand before it.
    line = line.substr(0, start + info_marker.size());
  } else if (!trimmed(line).empty()) {
    remember(line);
  }
  if (!has_record_ && text_.size() < longest_text) text_.append(line).append("\n");
  return false;
}

bool LaunchOutputReader::catch_up() {
  if (has_record_ || length_read_ == text_.size()) return false;
  const std::size_t points = run_.points.size();
  reading_.run_if_due([&] {
    take_table();
    // OSU's table looks whole after every row.
    run_.mark(Status::truncated, "it ended before its last point");
  });
  return run_.points.size() > points;
}

void LaunchOutputReader::take_table() {
  length_read_ = text_.size();
  std::istringstream stream{text_};
  Input input{stream, "its output"};
  FileContents contents = read_text_log(input);
  if (contents.runs.empty()) return;
  const Observation& asked = requested_.run;
  Observation& next = *std::ranges::max_element(contents.runs, {}, &Observation::status);
  next.source = {};
  next.date = asked.date;
  next.collective = asked.collective;
  next.possible_collectives.clear();
  std::erase_if(next.notes, [](const std::string& note) { return note.starts_with("the collective is"); });
  if (!next.ranks && asked.ranks) next.set_ranks(*asked.ranks);
  next.env.insert(asked.env.begin(), asked.env.end());
  next.test_options.insert(asked.test_options.begin(), asked.test_options.end());
  next.launch = std::move(run_.launch);
  take_hosts(next);
  run_ = std::move(next);
  has_result_ = true;
}

/// A launch that dies early knows its hosts only by the user's names, so all launches go by those.
void LaunchOutputReader::take_hosts(Observation& next) const {
  const Observation& asked = requested_.run;
  if (!next.nodes) next.nodes = asked.nodes;
  if (asked.hosts.empty() || (asked.hosts.front() == "localhost" && !next.hosts.empty())) return;
  if (next.hosts.empty() || next.hosts.size() == asked.hosts.size()) {
    next.hosts = asked.hosts;
  } else {
    next.note(fmt::format("it was meant for {}, and the launcher placed it otherwise", abridged(asked.hosts)));
  }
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
  take_hosts(next);
  run_ = std::move(next);
  has_record_ = has_result_ = true;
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
  for (const std::string_view marker : {"KILLED BY SIGNAL: ", "(signal ", "died from signal "}) {
    if (const auto signal = parsed.count_after(marker, SIGRTMIN)) named_signals_.insert(*signal);
  }
  if (first_failure_) return;
  if (std::ranges::any_of(signs_of_lost_allocation, [=](std::string_view sign) { return contains(line, sign); })) {
    first_failure_ = {Status::truncated, std::string{line}};
  } else if (const auto failure = failure_in(parsed)) {
    first_failure_ = {failure->status == Status::timeout ? Status::timeout : Status::crashed, std::string{line}};
  }
}

/// Most launchers exit with 128 + the signal of a rank. MPICH's exits with the signal itself, and Intel's with 255.
void LaunchOutputReader::take_signal(const Ending& ending) {
  const int status = ending.exit_status.value_or(0);
  if (status > signalled && status < signalled + SIGRTMIN) run_.launch.signal = status - signalled;
  if (named_signals_.contains(status)) run_.launch.signal = status;
  if (status != intel_signal_status || named_signals_.empty()) return;
  // It lists the ranks that it killed afterwards too.
  if (named_signals_.size() > 1) named_signals_.erase(SIGKILL);
  run_.launch.signal = *named_signals_.begin();
}

void LaunchOutputReader::judge_failure(const Ending& ending) {
  take_signal(ending);
  // A failure that the worker reported itself is more precise than its exit status.
  if (run_.status > Status::truncated) return;
  if (!refusal_.empty()) {
    run_.mark(Status::failed, refusal_);
    return;
  }
  const auto signal = run_.launch.signal;
  std::string cause = signal ? fmt::format("it was ended by signal {} ({})", *signal, strsignal(*signal))
                             : fmt::format("it exited with status {}", ending.exit_status.value_or(0));
  const bool lacked_memory = ending.exit_status == srun_out_of_memory && contains(run_.launch.command, "srun ");
  if (lacked_memory) cause += ", which from srun means out of memory,";
  const auto has_words = [](const std::string& line) {
    return !normalized_name(line).empty() && !line.starts_with('#');
  };
  if (const auto said = std::ranges::find_if(last_lines_, has_words); first_failure_ || said != last_lines_.end())
    cause += fmt::format(" after \"{}\"", first_failure_ ? first_failure_->cause : *said);
  const Status unexplained = has_result_ || signal || lacked_memory ? Status::crashed : Status::failed;
  run_.mark(first_failure_ ? first_failure_->status : unexplained, cause);
}

void LaunchOutputReader::check_ranks() {
  const int processes = requested_.processes;
  if (processes == 1 || run_.groups > 1 || run_.ranks != requested_.threads * run_.gpus_per_thread.value_or(1)) return;
  run_.mark(Status::no_mpi,
            fmt::format("{} processes were asked for, and one ran alone; use a benchmark that was built with MPI, and "
                        "the launcher of that MPI",
                        processes));
}

void LaunchOutputReader::finish(const Ending& ending, const std::optional<Stop>& stop) {
  if (!has_record_) take_table();
  // What a launcher prints as it ends a launch looks like a crash.
  const bool was_ended = stop || (first_failure_ && first_failure_->status == Status::truncated);
  if (was_ended && !has_record_ && run_.status == Status::crashed) run_.status = Status::truncated;
  run_.launch.exit_status = ending.exit_status;
  run_.launch.signal = ending.signal;
  debug_.describe(run_);
  if (was_ended && run_.status == Status::truncated) run_.status = Status::ok;
  if (stop) {
    run_.mark(stop->status, stop->cause);
  } else if (was_ended || ending.exit_status != 0) {
    judge_failure(ending);
  }
  if (lost_record_) {
    run_.mark(Status::failed,
              "other output was mixed into its results; send that to a file, for example with NCCL_DEBUG_FILE");
  }
  if (!was_ended && (!has_result_ || (!has_record_ && run_.points.empty())))
    run_.mark(Status::failed, "it printed no result; check --launcher, and --tool or --worker");
  if (has_result_ && ending.exit_status == 0) check_ranks();
  if (run_.status != Status::ok) run_.launch.error_output = fmt::format("{}", fmt::join(last_lines_, "\n"));
}

}  // namespace ringside
