#pragma once

// Recovers how a benchmark was started from the shell commands in its log: the mpirun or srun line, and exports.

#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "measure/logs/line.hpp"
#include "measure/variables.hpp"

namespace ringside {

/// What a log shows of how a benchmark was started.
struct Launch {
  std::string program;         ///< without its folder
  bool has_arguments = false;  ///< so it is a command, and not just a mention
  std::optional<int> processes;
  std::optional<int> nodes;
  std::vector<std::string> host_of_rank;
  Variables env;
  Variables test_options;
  Bytes largest_size;  ///< of OSU's -m MIN:MAX or nccl-tests' -e; 0 if not given
};

/// Follows the commands that a terminal session or `set -x` echoes, and Intel MPI's table of ranks.
class CommandTracker {
 public:
  void read(const Line& line);
  /// Whether a command has started a benchmark that no run has claimed.
  [[nodiscard]] bool has_command() const { return next_.has_arguments; }
  /// The latest command, once only, with the variables exported so far.
  [[nodiscard]] Launch take();

 private:
  void read_command(const std::vector<std::string>& words);

  std::string continued_;
  Variables exported_;
  Launch next_;
};

[[nodiscard]] bool is_benchmark(std::string_view word);
[[nodiscard]] bool is_launcher(std::string_view word);
/// Takes the words from the launcher's name up to the program's.
void read_launcher(std::span<const std::string> words, Launch& launch);

/// The value of the last of these options, as "-b 8", "-b8" or "--minbytes=8".
[[nodiscard]] std::optional<std::string> option_of(std::span<const std::string> words,
                                                   std::initializer_list<std::string_view> names);
/// The options of nccl-tests that change what is timed, from the values of -R, -x, -D and -u.
[[nodiscard]] Variables test_options_of(int registration, int cta_policy, int device_implementation, int unalign);
/// The same from its arguments.
[[nodiscard]] Variables test_options_in(std::span<const std::string> arguments);

/// Splits as a shell does, honouring quotes.
[[nodiscard]] std::vector<std::string> shell_words(std::string_view command);

}  // namespace ringside
