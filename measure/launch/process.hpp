#pragma once

// Starts, watches and ends the processes of a measurement.

#include <sys/types.h>

#include <array>
#include <csignal>
#include <functional>
#include <optional>
#include <set>
#include <span>

#include "core/stopwatch.hpp"
#include "measure/launch/command.hpp"

namespace ringside {

/// Shells and launchers add this to the number of the signal that ended their child.
inline constexpr int signalled = 128;

/// One of the two is set.
struct Ending {
  std::optional<int> exit_status;
  std::optional<int> signal;
};

/// A child in a session of its own, so that Ctrl-C reaches it only through `stop`.
class Process {
 public:
  using LineSink = std::function<void(std::string_view)>;

  /// The sink gets the lines of standard output and error. A program that cannot be started ends with 127.
  Process(const CommandLine& command, LineSink sink);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Kills it if it still runs.
  ~Process();

  /// Waits a moment for output of any of these, passes it on, and notes which have ended.
  static void attend(std::span<Process* const> processes);

  /// Also that of its session.
  [[nodiscard]] pid_t id() const { return id_; }
  /// Asks it to end, and has `attend` kill it if it takes too long.
  void stop();
  [[nodiscard]] const std::optional<Ending>& ending() const { return ending_; }

 private:
  struct Stream {
    int descriptor = -1;
    std::string unfinished;
  };

  /// Returns whether there may be more at once.
  bool read(Stream& stream);
  void look();

  pid_t id_ = 0;
  LineSink sink_;
  std::array<Stream, 2> streams_;
  std::optional<Stopwatch> since_stop_;
  std::optional<Ending> ending_;
};

/// What a short query prints, such as `mpirun --version`.
[[nodiscard]] std::string output_of(const CommandLine& command);

/// Sees to it that launches leave no process behind.
///
/// In a program of its own, it also notes SIGINT, SIGTERM and SIGHUP instead of dying of them, and adopts whatever a
/// child leaves behind, however that detaches itself. In someone else's process it leaves the signals and the other
/// children alone, and so misses a process that starts a session of its own.
class Supervision {
 public:
  explicit Supervision(bool owns_process);
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision();

  /// The signal that came, SIGINT if the caller asked to stop, or 0.
  [[nodiscard]] int interruption() const;
  void watch(const Process& launch) { sessions_.insert(launch.id()); }
  /// Kills what is left of the launches so far.
  void clear_up();

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

  [[nodiscard]] std::set<pid_t> strays() const;

  bool owns_process_;
  std::set<pid_t> sessions_;
  std::set<pid_t> earlier_children_;
  std::array<void (*)(int), signals.size()> earlier_handlers_{};
};

}  // namespace ringside
