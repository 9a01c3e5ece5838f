#include "measure/launch/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <utility>

#include "measure/launch/transcript.hpp"

namespace ringside {
namespace {

CommandLine with_records(const Test& test, const Launcher& launcher) {
  CommandLine command = command_for(test, launcher);
  if (test.tool == Tool::worker) command.words.emplace_back("--records");
  return command;
}

/// The command is stored without variables and the user's arguments for the launcher, which may hold secrets.
RequestedLaunch with_command(const Test& test, const Launcher& launcher) {
  RequestedLaunch requested = as_requested(test, launcher.environment);
  if (!reaches_others(launcher, test.placement)) requested.run.nodes = 1;
  Launcher plain = launcher;
  plain.site_variables.clear();
  std::vector<std::string> words = command_for(test, plain).words;
  const auto program = words.end() - std::ssize(test.arguments) - 1;
  words.erase(program - std::ssize(launcher.arguments), program);
  requested.run.launch.command = CommandLine{std::move(words)}.text();
  return requested;
}

}  // namespace

struct Session::Running {
  Running(const Test& what, const Launcher& launcher, std::size_t place)
      : test{what},
        index{place},
        transcript{with_command(test, launcher)},
        process{with_records(test, launcher), [this](std::string_view line) {
                  lacked_folder = lacked_folder || contains(line, "A call to mkdir was unable to create");
                  if (transcript.read(line)) note_change();
                }} {}

  void note_change() {
    changed = true;
    arrivals.resize(transcript.run().points.size(), watch.elapsed());
  }

  /// Open MPI's launches on one host share a folder, which one may remove just as another makes it. That says nothing
  /// of the hosts under test.
  [[nodiscard]] bool lost_race_to_start() const {
    return process.ending() && lacked_folder && arrivals.empty() && !is_second_try && !stop;
  }

  const Test& test;
  std::size_t index;  ///< among all launches
  Stopwatch watch;
  std::vector<Seconds> arrivals;
  bool changed = false;
  bool lacked_folder = false;
  bool is_second_try = false;
  std::optional<Stop> stop;
  LaunchOutputReader transcript;
  Process process;
};

Session::Session(SessionOptions options, Progress& progress, std::vector<Observation> earlier)
    : options_{std::move(options)}, progress_{progress} {
  for (Observation& run : earlier) {
    ++earlier_[{run.collective, run.hosts}];
    runs_[started_++] = std::move(run);
  }
}

void Session::run(std::vector<Round> rounds, std::span<const Round> later, bool is_retest) {
  if (!is_retest) drop_earlier_tests(rounds);
  progress_.expect(rounds.size() + later.size(), launches_in(rounds) + launches_in(later));
  for (const Round& round : rounds) {
    if (has_stopped()) break;
    const std::size_t first = started_;
    run_round(round);
    if (options_.can_resume && interruption() == 0) halt_if_launcher_is_lost(first, is_retest);
    supervision_.clear_up();
    progress_.round_ended();
  }
  if (runs_.empty() && !refused_.empty()) throw InputError{{}, refused_.front()};
}

std::vector<Observation> Session::runs() const {
  std::vector<Observation> all;
  all.reserve(runs_.size());
  for (const auto& [index, run] : runs_) all.push_back(run);
  return all;
}

void Session::drop_earlier_tests(std::vector<Round>& rounds) {
  for (Round& round : rounds) {
    std::erase_if(round, [&](const Test& test) {
      const auto earlier = earlier_.find({test.benchmark.collective, test.placement.hosts});
      return earlier != earlier_.end() && earlier->second-- > 0;
    });
  }
  std::erase_if(rounds, [](const Round& round) { return round.empty(); });
}

void Session::run_round(const Round& round) {
  std::list<Running> running;
  for (const Test& test : round) running.emplace_back(test, options_.launcher, started_++);
  while (!running.empty()) {
    std::vector<Process*> processes;
    for (Running& launch : running) {
      supervision_.watch(launch.process);
      enforce_limits(launch);
      processes.push_back(&launch.process);
    }
    const auto slowest =
        std::ranges::min_element(running, {}, [](const Running& each) { return each.arrivals.size(); });
    progress_.update(slowest->test, slowest->arrivals);
    Process::attend(processes);
    for (Running& launch : running) {
      if (launch.lost_race_to_start()) {
        running.emplace_back(launch.test, options_.launcher, launch.index).is_second_try = true;
      } else {
        take_news(launch);
      }
    }
    running.remove_if([](const Running& launch) { return launch.process.ending().has_value(); });
    if (unsaved_) unsaved_ = !saving_.run_if_due([&] { options_.save(runs()); });
  }
}

/// `first` is the first launch of the last round. If the scheduler ended all of its launches, or none of several began
/// on hosts that have all run before, the allocation or the launcher is gone, and the hosts are not to blame.
void Session::halt_if_launcher_is_lost(std::size_t first, bool is_retest) {
  std::set<std::string_view> have_run;
  std::vector<Observation*> round;
  for (auto& [index, run] : runs_) {
    if (index >= first) round.push_back(&run);
    if (run.status == Status::ok) have_run.insert(run.hosts.begin(), run.hosts.end());
  }
  const auto is_lost = [&](const Observation* run) {
    const bool never_began = run->status == Status::failed && run->points.empty() && run->stack.empty();
    return run->status == Status::truncated ||
           (never_began && !is_retest && round.size() > 1 &&
            std::ranges::all_of(run->hosts, [&](const std::string& host) { return have_run.contains(host); }));
  };
  if (round.empty() || !std::ranges::all_of(round, is_lost)) return;
  halt_ = round.front()->problem;
  for (Observation* run : round) run->status = Status::truncated;
}

void Session::enforce_limits(Running& launch) const {
  if (launch.stop) return;
  if (interruption() != 0) {
    launch.stop = {Status::truncated, "it was interrupted"};
  } else if (launch.watch.elapsed() > options_.timeout) {
    launch.stop = {Status::timeout, fmt::format("it did not end within {:g} s (--timeout)", options_.timeout.value())};
  }
  if (launch.stop) launch.process.stop();
}

void Session::take_news(Running& launch) {
  const auto& ending = launch.process.ending();
  // A scheduler signals the launch and this process at once.
  if (ending && ending->exit_status != 0 && interruption() != 0) enforce_limits(launch);
  if (ending) launch.transcript.finish(*ending, launch.stop);
  if (!ending && launch.transcript.catch_up()) launch.note_change();
  if (!std::exchange(launch.changed, false) && !ending) return;
  const LaunchOutputReader& transcript = launch.transcript;
  if (ending && started_ == 1 && !transcript.refusal().empty()) throw InputError{{}, transcript.refusal()};
  if (ending) progress_.launch_ended(launch.test, transcript.run());
  if (ending && transcript.is_usage_error()) {
    refused_.push_back(fmt::format("{}: {}", launch.test.label(), transcript.refusal()));
    runs_.erase(launch.index);
    return;
  }
  Observation& run = runs_[launch.index] = transcript.run();
  run.name = fmt::format("launch {} at {}", launch.index + 1, run.date);
  for (const std::string& host : run.hosts) {
    if (const auto leaf = options_.leaves.find(host); leaf != options_.leaves.end()) run.leaves.insert(*leaf);
  }
  unsaved_ = true;
}

}  // namespace ringside
