#include "api/batch_script.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "measure/launch/command.hpp"

namespace ringside {
namespace {

/// For a launch to start and end, beside its sweep.
constexpr Seconds allowance{120};
/// Two after each of the three stages.
constexpr std::size_t rounds_of_retests = 6;

CommandLine inner_command(const api::MeasureRequest& given, const api::Caller& caller) {
  if (caller.command_line.empty())
    throw InputError{{"--sbatch"}, "repeats a command line; give that and the path of predict-cli in the Caller"};
  CommandLine command{{program_of(caller), "measure"}};
  if (given.launcher.empty() && given.launcher_kind.empty())
    command.words.insert(command.words.end(), {"--launcher", "srun"});
  const std::vector<std::string>& words = caller.command_line;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (*word == "--sbatch") {
      ++word;
    } else if (!word->starts_with("--sbatch=")) {
      command.words.push_back(*word);
    }
  }
  return command;
}

}  // namespace

std::string batch_script(const api::MeasureRequest& given, const api::Caller& caller, const Request& request,
                         const std::vector<Round>& rounds, Seconds timeout) {
  const Placement& placement = request.placement;
  const Benchmark& benchmark = rounds.front().front().benchmark;
  std::vector<std::string> options{"--job-name=ringside", "--exclusive"};
  if (placement.nodes) {
    options.push_back(fmt::format("--nodes={}", *placement.nodes));
    options.push_back(fmt::format("--ntasks-per-node={}", placement.per_node()));
  } else {
    options.push_back(fmt::format("--ntasks={}", placement.processes));
  }
  // Hosts without names are only counted.
  if (!given.hosts.empty()) options.push_back(fmt::format("--nodelist={}", fmt::join(placement.hosts, ",")));
  if (benchmark.device_buffers) {
    if (!benchmark.gpus_per_thread)
      throw InputError{{"--sbatch"}, "has to ask for a number of GPUs; give --per-node, --np or -g"};
    const int gpus = placement.per_node() * benchmark.threads * *benchmark.gpus_per_thread;
    options.push_back(fmt::format("--gpus{}={}", placement.nodes ? "-per-node" : "", gpus));
  }
  const Seconds each = std::min(timeout, benchmark.time_limit.value_or(timeout)) + allowance;
  const std::size_t all_rounds = rounds.size() + (request.plan == Plan::accept ? rounds_of_retests : 0);
  options.push_back(fmt::format("--time={:.0f}", std::ceil(each.value() * static_cast<double>(all_rounds) / 60)));

  return fmt::format(
      "#!/bin/bash\n#SBATCH {}\n# Add your site's partition and account, and the modules that the worker needs.\n"
      "cd {} || exit 2\nexec {}\n",
      fmt::join(options, "\n#SBATCH "), CommandLine{{std::filesystem::current_path()}}.text(),
      inner_command(given, caller).text());
}

}  // namespace ringside
