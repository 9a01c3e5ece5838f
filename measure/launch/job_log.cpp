#include "measure/launch/job_log.hpp"

#include <fmt/format.h>

#include <cmath>

#include "measure/launch/hosts.hpp"
#include "measure/logs/line.hpp"

namespace ringside {
namespace {

/// Its number is the version of this format.
constexpr std::string_view job_start_marker = "# Launch of Ringside, format 1:";
constexpr std::string_view any_job_start_marker = "# Launch of Ringside, format ";
constexpr std::string_view job_setting_marker = "# Launch setting: ";
/// run_rounds.sh looks for it too.
constexpr std::string_view job_end_marker = "# Launch ended with status ";
/// The status of coreutils' `timeout`.
constexpr int timed_out = 124;
constexpr int most_exit_status = 255;

RequestedLaunch requested_in(const Line& line) {
  const Place& place = line.place;
  const std::optional<std::string_view> text = line.text_after(job_start_marker);
  if (!text) throw InputError{place, "starts a launch in a format that this release lacks; use a newer predict-cli"};
  Variables fields;
  for (const std::string_view word : split(*text, " ")) {
    if (const std::size_t sign = word.find('='); sign != std::string_view::npos)
      fields[std::string{word.substr(0, sign)}] = word.substr(sign + 1);
  }
  const auto processes = to_count(fields["processes"], most_ranks);
  const auto threads = to_count(fields["threads"], most_ranks_in_process);
  if (!processes || !threads || !fields.contains("date"))
    throw InputError{place, "the line that starts a launch is cut or wrapped; fetch the log again"};
  Observation run{.tool = fields["tool"],
                  .test = fields["collective"],
                  .date = fields["date"],
                  .backend = parse_backend(fields["backend"], place),
                  .ranks = to_count(fields["ranks"], most_ranks),
                  .hosts = parse_hosts(" " + fields["nodes"], place).names};
  if (run.test != overhead_test) run.collective = parse_collective(run.test, place);
  run.nodes = static_cast<int>(run.hosts.size());
  run.mark(Status::truncated, "it has not started to measure");
  for (const auto& [name, value] : fields) {
    if (name.starts_with("option.")) run.test_options[name.substr(name.find('.') + 1)] = value;
  }
  return {std::move(run), *processes, *threads};
}

class JobLog {
 public:
  void read(std::string_view raw, const Line& line) {
    if (line.text_after(any_job_start_marker)) {
      close(std::nullopt);
      requested_ = requested_in(line);
      start_ = line.place;
    } else if (const auto setting = line.text_after(job_setting_marker); setting && requested_) {
      record_assignment(*setting, requested_->run.env);
    } else if (const auto status = line.count_after(job_end_marker, most_exit_status);
               status == 0 || (status && !line.cut)) {
      close(status);
    } else if (LaunchOutputReader* const output = reader()) {
      output->read(raw);
    }
  }

  [[nodiscard]] std::vector<Observation> finish() && {
    close(std::nullopt);
    return std::move(runs_);
  }

 private:
  /// Null outside of a launch.
  LaunchOutputReader* reader() {
    if (!reader_ && requested_) reader_.emplace(*requested_);
    return reader_ ? &*reader_ : nullptr;
  }

  void close(std::optional<int> status) {
    LaunchOutputReader* const output = reader();
    if (output == nullptr) return;
    std::optional<Stop> stop;
    if (!status) stop = {Status::truncated, "its log ends before the launch does"};
    if (status == timed_out) stop = {Status::timeout, "it did not end in time (--timeout)"};
    output->finish({.exit_status = status}, stop);
    runs_.emplace_back(output->run()).source = start_;
    reader_.reset();
    requested_.reset();
  }

  std::optional<RequestedLaunch> requested_;
  std::optional<LaunchOutputReader> reader_;
  Place start_;
  std::vector<Observation> runs_;
};

}  // namespace

std::string logged_script(const Test& test, const CommandLine& command, Seconds timeout) {
  const auto [run, processes, threads] = as_requested(test, {});
  std::string start =
      fmt::format("{} tool={} backend={} collective={} processes={} threads={} nodes={}", job_start_marker, run.tool,
                  backend_names[run.backend], run.test, processes, threads, fmt::join(run.hosts, ","));
  if (run.ranks) start += fmt::format(" ranks={}", *run.ranks);
  for (const auto& [name, value] : run.test_options) start += fmt::format(" option.{}={}", name, value);
  std::string script = CommandLine{{"echo", start}}.text() + " date=$(date -u +%FT%TZ)\n";
  for (const auto& [name, value] : run.env)
    script += CommandLine{{"printf", "%s\\n", fmt::format("{}{}={}", job_setting_marker, name, value)}}.text() + "\n";
  CommandLine limited{{"timeout", fmt::format("{}", std::ceil(timeout.value()))}, command.env};
  limited.words.insert(limited.words.end(), command.words.begin(), command.words.end());
  // A launch that dies in the middle of a row leaves that line unfinished.
  return script +
         fmt::format("{}\nstatus=$?\necho\necho \"{}$status\"\nexit $status\n", limited.text(), job_end_marker);
}

bool is_job_log(std::string_view head) {
  // A manifest holds the same words, as a command.
  const std::size_t start = head.find(any_job_start_marker);
  return start != std::string_view::npos && !head.substr(0, start).ends_with("echo '");
}

FileContents read_job_log(Input& input) {
  JobLog log;
  Line line;
  while (const auto raw = input.next_line()) {
    line.assign(*raw, input.place(), input.line_is_cut());
    log.read(*raw, line);
  }
  return {.runs = std::move(log).finish(), .why_none = "its first line is damaged", .may_be_lost_run = true};
}

}  // namespace ringside
