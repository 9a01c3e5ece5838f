#include "measure/launch/launcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/environment.hpp"
#include "core/stopwatch.hpp"
#include "measure/launch/process.hpp"

namespace ringside {
namespace {

/// A judgement: enough to load a launcher from a slow shared file system.
constexpr Seconds longest_version_query{10};

class Options {
 public:
  explicit Options(const Launcher& launcher) : words{launcher.program}, users_{launcher.arguments} {}

  /// Adds an option unless the user gave it, or one of the `rivals` that set the same thing.
  void offer(std::vector<std::string> option, std::vector<std::string_view> rivals = {}) {
    rivals.emplace_back(option.front());
    const auto bare = [](std::string_view word) {
      word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
      return word.substr(0, word.find('='));
    };
    for (const std::string& word : users_) {
      if (word.starts_with('-') && std::ranges::count(rivals, bare(word), bare) > 0) return;
    }
    words.insert(words.end(), option.begin(), option.end());
  }

  std::vector<std::string> words;

 private:
  const std::vector<std::string>& users_;
};

/// Open MPI passes only its own variables to other hosts.
std::set<std::string> variables_to_forward(const Test& test) {
  std::set<std::string> names;
  for (const auto& [name, value] : test.env) names.insert(name);
  for (const auto& [name, value] : environment()) {
    if (name.starts_with("NCCL_") || name.starts_with("UCX_") || name.starts_with("FI_") || name == "LD_LIBRARY_PATH")
      names.insert(name);
  }
  std::erase_if(names, [](const std::string& name) { return name.starts_with("OMPI_"); });
  return names;
}

void add_open_mpi(const Test& test, Options& options) {
  const Placement& placement = test.placement;
  options.offer({"-np", std::to_string(placement.processes)}, {"n"});
  if (!placement.hosts.empty()) {
    const std::string slots = fmt::format(":{}", placement.per_node());
    options.offer({"-H", fmt::format("{}{}", fmt::join(placement.hosts, slots + ","), slots)}, {"host", "hostfile"});
  }
  if (placement.nodes > 1)
    options.offer({"--map-by", fmt::format("ppr:{}:node", placement.per_node())}, {"N", "npernode"});
  // Open MPI counts cores, not hardware threads, and would refuse two processes on a small virtual machine.
  if (placement.hosts.empty() && placement.nodes.value_or(1) == 1) options.offer({"--oversubscribe"}, {"map-by"});
  // NCCL's helper threads and OpenMP need more than the one core that Open MPI binds a process to.
  if (test.benchmark.backend == Backend::nccl || !test.benchmark.collective) options.offer({"--bind-to", "none"});
  if (geteuid() == 0) options.offer({"--allow-run-as-root"});
  for (const std::string& name : variables_to_forward(test)) options.words.insert(options.words.end(), {"-x", name});
}

void add_hydra(const Placement& placement, Options& options) {
  options.offer({"-n", std::to_string(placement.processes)}, {"np"});
  if (!placement.hosts.empty())
    options.offer({"-hosts", fmt::format("{}", fmt::join(placement.hosts, ","))}, {"f", "hostfile", "machinefile"});
  if (placement.nodes) options.offer({"-ppn", std::to_string(placement.per_node())});
}

void add_srun(const Placement& placement, Options& options) {
  options.offer({fmt::format("--ntasks={}", placement.processes)}, {"n"});
  if (placement.nodes) {
    options.offer({fmt::format("--nodes={}", *placement.nodes)}, {"N"});
    options.offer({fmt::format("--ntasks-per-node={}", placement.per_node())});
  }
  if (!placement.hosts.empty()) options.offer({fmt::format("--nodelist={}", fmt::join(placement.hosts, ","))}, {"w"});
  options.offer({"--kill-on-bad-exit=1"}, {"K"});
}

}  // namespace

LauncherKind launcher_kind_of(const std::string& program) {
  if (std::filesystem::path{program}.filename() == "srun") return LauncherKind::srun;
  if (find_program(program).empty()) return LauncherKind::open_mpi;
  Supervision supervision{false};
  bool is_hydra = false;
  Process query{{{program, "--version"}}, [&](std::string_view line) {
                  is_hydra = is_hydra || contains(line, "HYDRA") || contains(line, "Intel(R) MPI");
                }};
  supervision.watch(query);
  for (const Stopwatch watch; !query.ending() && watch.elapsed() < longest_version_query;)
    Process::attend(std::array{&query});
  return is_hydra ? LauncherKind::hydra : LauncherKind::open_mpi;
}

CommandLine command_for(const Test& test, const Launcher& launcher) {
  CommandLine command{.env = test.env};
  if (!launcher.program.empty()) {
    Options options{launcher};
    switch (launcher.dialect) {
      case LauncherKind::open_mpi: add_open_mpi(test, options); break;
      case LauncherKind::hydra: add_hydra(test.placement, options); break;
      case LauncherKind::srun: add_srun(test.placement, options); break;
    }
    command.words = std::move(options.words);
    command.words.insert(command.words.end(), launcher.arguments.begin(), launcher.arguments.end());
  }
  command.words.push_back(launcher.worker);
  command.words.insert(command.words.end(), test.arguments.begin(), test.arguments.end());
  return command;
}

}  // namespace ringside
