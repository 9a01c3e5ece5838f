#pragma once

// Runs the launches of a plan, and gathers their runs.

#include <functional>
#include <map>

#include "measure/launch/launcher.hpp"
#include "measure/launch/process.hpp"
#include "measure/launch/progress.hpp"

namespace ringside {

struct SessionOptions {
  Launcher launcher;
  Seconds timeout;  ///< for one launch
  /// Gets all runs so far whenever one has changed, unless that would take a large part of the time.
  std::function<void(std::vector<Observation>)> save;
  bool owns_process = false;  ///< see Supervision
  Variables leaves;           ///< by host; each run keeps those of its own
  bool can_resume = false;    ///< so it halts where the launcher has stopped working
};

/// Launches each test once, whatever becomes of it, and leaves no process behind.
class Session {
 public:
  /// `earlier` are the runs of an interrupted session. Each stands for one launch of its test on its hosts.
  Session(SessionOptions options, Progress& progress, std::vector<Observation> earlier = {});

  /// `later` is what is expected to follow, for the progress. A retest is chosen with the earlier runs in view, so
  /// none of those stands for it. Throws an InputError where the workers refuse all tests,
  /// or the first while it runs alone.
  void run(std::vector<Round> rounds, std::span<const Round> later = {}, bool is_retest = false);

  /// One for each launch that was started, in that order.
  [[nodiscard]] std::vector<Observation> runs() const;
  /// The tests that a worker cannot run as asked, with the reason; they are no runs.
  [[nodiscard]] const std::vector<std::string>& refused() const { return refused_; }
  /// The signal that ended it early, or 0.
  [[nodiscard]] int interruption() const { return supervision_.interruption(); }
  /// Why it gave up, if it did. The launches that it gave up on count as truncated.
  [[nodiscard]] const std::string& halt() const { return halt_; }
  [[nodiscard]] bool has_stopped() const { return interruption() != 0 || !halt_.empty(); }

 private:
  struct Running;
  using TestKey = std::pair<std::optional<Collective>, std::vector<std::string>>;

  void drop_earlier_tests(std::vector<Round>& rounds);
  void run_round(const Round& round);
  void halt_if_launcher_is_lost(std::size_t first, bool is_retest);
  void enforce_limits(Running& launch) const;
  void take_news(Running& launch);

  SessionOptions options_;
  Progress& progress_;
  Supervision supervision_{options_.owns_process};
  std::size_t started_ = 0;
  std::map<std::size_t, Observation> runs_;
  std::map<TestKey, int> earlier_;
  std::vector<std::string> refused_;
  std::string halt_;
  bool unsaved_ = false;
  Throttle saving_;
};

}  // namespace ringside
