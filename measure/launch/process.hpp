#pragma once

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

/// While it lasts, SIGINT, SIGTERM and SIGHUP are noted instead of ending this process, and whatever a child leaves
/// behind is adopted, however it detaches itself.
class Supervision {
 public:
  Supervision();
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision();

  /// The signal that came, or 0.
  [[nodiscard]] static int interruption();
  /// Kills every child that was started or adopted since this began.
  void clear_up() const;

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

  std::set<pid_t> earlier_children_;
  std::array<void (*)(int), signals.size()> earlier_handlers_{};
};

}  // namespace ringside
