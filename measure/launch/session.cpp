#include "measure/launch/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "measure/launch/transcript.hpp"

namespace ringside {
namespace {

/// Saving takes at most one part in this many of the time.
constexpr double patience_with_saving = 20;

CommandLine with_records(CommandLine command) {
  command.words.emplace_back("--records");
  return command;
}

/// As it is stored: without variables and the user's arguments for the launcher, which may hold secrets.
std::string recorded_command(const Test& test, Launcher launcher) {
  launcher.arguments.clear();
  CommandLine command = command_for(test, launcher);
  command.env.clear();
  return command.text();
}

struct Running {
  Running(const Test& what, const Launcher& launcher, std::size_t place)
      : test{what},
        index{place},
        transcript{test, recorded_command(test, launcher)},
        process{with_records(command_for(test, launcher)), [this](std::string_view line) {
                  lacked_folder = lacked_folder || contains(line, "A call to mkdir was unable to create");
                  if (!transcript.read(line)) return;
                  changed = true;
                  arrivals.resize(transcript.run().points.size(), watch.elapsed());
                }} {}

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

/// Open MPI's launches on one host share a folder, which one may remove just as another makes it. That says nothing of
/// the hosts under test.
bool lost_race_to_start(const Running& launch) {
  return launch.process.ending() && launch.lacked_folder && launch.arrivals.empty() && !launch.is_second_try &&
         !launch.stop;
}

class Session {
 public:
  Session(const SessionOptions& options, Progress& progress) : options_{options}, progress_{progress} {}

  [[nodiscard]] SessionResult run(std::span<const Round> rounds) && {
    for (const Round& round : rounds) {
      if (supervision_.interruption() != 0) break;
      run_round(round);
      supervision_.clear_up();
      progress_.round_ended();
    }
    if (runs_.empty() && !refused_.empty()) throw InputError{{}, refused_.front()};
    return {runs(), std::move(refused_), supervision_.interruption()};
  }

 private:
  [[nodiscard]] std::vector<Observation> runs() const {
    std::vector<Observation> all;
    all.reserve(runs_.size());
    for (const auto& [index, run] : runs_) all.push_back(run);
    return all;
  }

  void run_round(const Round& round) {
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
        if (lost_race_to_start(launch)) {
          running.emplace_back(launch.test, options_.launcher, launch.index).is_second_try = true;
        } else {
          take_news(launch);
        }
      }
      running.remove_if([](const Running& launch) { return launch.process.ending().has_value(); });
      save();
    }
  }

  void enforce_limits(Running& launch) const {
    if (launch.stop) return;
    if (supervision_.interruption() != 0) {
      launch.stop = {Status::truncated, "it was interrupted"};
    } else if (launch.watch.elapsed() > options_.timeout) {
      launch.stop = {Status::timeout,
                     fmt::format("it did not end within {:g} s (--timeout)", options_.timeout.value())};
    }
    if (launch.stop) launch.process.stop();
  }

  void take_news(Running& launch) {
    const auto& ending = launch.process.ending();
    if (ending) launch.transcript.finish(*ending, launch.stop);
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
    unsaved_ = true;
  }

  void save() {
    if (!unsaved_ || since_saved_.elapsed() < saving_time_ * patience_with_saving) return;
    const Stopwatch watch;
    options_.save(runs());
    saving_time_ = watch.elapsed();
    since_saved_ = {};
    unsaved_ = false;
  }

  const SessionOptions& options_;
  Progress& progress_;
  Supervision supervision_{options_.owns_process};
  std::size_t started_ = 0;
  std::map<std::size_t, Observation> runs_;
  std::vector<std::string> refused_;
  bool unsaved_ = false;
  Seconds saving_time_;
  Stopwatch since_saved_;
};

}  // namespace

SessionResult run_plan(std::span<const Round> rounds, const SessionOptions& options, Progress& progress) {
  return Session{options, progress}.run(rounds);
}

}  // namespace ringside
