#include "measure/launch/launcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/environment.hpp"
#include "measure/launch/process.hpp"

namespace ringside {
namespace {

constexpr std::string_view variable_list = "mca_base_env_list";

class Options {
 public:
  explicit Options(const Launcher& launcher) : words{launcher.program}, users_{launcher.arguments} {}

  /// Adds an option unless the user gave it, or one of the `rivals` that set the same thing.
  void offer(std::vector<std::string> option, std::vector<std::string_view> rivals = {}) {
    rivals.emplace_back(option.front());
    if (!has_any(rivals)) words.insert(words.end(), option.begin(), option.end());
  }

  [[nodiscard]] bool has_any(const std::vector<std::string_view>& names) const {
    const auto bare = [](std::string_view word) {
      word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
      return word.substr(0, word.find('='));
    };
    return std::ranges::any_of(users_, [&](const std::string& word) {
      return word.starts_with('-') && std::ranges::count(names, bare(word), bare) > 0;
    });
  }

  std::vector<std::string> words;

 private:
  const std::vector<std::string>& users_;
};

/// NCCL's helper threads and OpenMP need more than the one core that a launcher may bind a process to.
bool needs_several_cores(const Test& test) {
  return test.benchmark.backend == Backend::nccl || !test.benchmark.collective;
}

/// Open MPI passes only its own variables to other hosts.
std::set<std::string> variables_to_forward(const Test& test, const Launcher& launcher) {
  std::set<std::string> names;
  for (const auto& [name, value] : test.env) names.insert(name);
  for (const auto& [name, value] : launcher.environment) {
    const bool picks_gpus = name.ends_with("_VISIBLE_DEVICES") || name.starts_with("CUDA_DEVICE_");
    if (tunes_a_library(name) || picks_gpus || name == "LD_LIBRARY_PATH") names.insert(name);
  }
  std::erase_if(names, [](const std::string& name) { return name.starts_with("OMPI_"); });
  return names;
}

/// `users` are the user's arguments, which may hold a list of variables too.
void forward_variables(const Test& test, const Launcher& launcher, Options& options, std::vector<std::string>& users) {
  const std::set<std::string> names = variables_to_forward(test, launcher);
  if (names.empty()) return;
  const std::string& site = launcher.site_variables;
  const std::string delimiter = site.empty() ? ";" : site.substr(site.size() - 1);
  const std::string list = fmt::format("{}", fmt::join(names, delimiter));
  if (const auto own = std::ranges::find(users, variable_list); users.end() - own > 1) {
    own[1] = list + delimiter + own[1];
  } else if (!site.empty()) {
    options.words.insert(options.words.end(), {"--mca", std::string{variable_list}, site + list});
  } else {
    for (const std::string& name : names) options.words.insert(options.words.end(), {"-x", name});
  }
}

void add_open_mpi(const Test& test, const Launcher& launcher, Options& options) {
  const Placement& placement = test.placement;
  options.offer({"-np", std::to_string(placement.processes)}, {"n"});
  if (!placement.hosts.empty()) {
    const std::string slots = fmt::format(":{}", placement.per_node());
    options.offer({"-H", fmt::format("{}{}", fmt::join(placement.hosts, slots + ","), slots)}, {"host", "hostfile"});
  }
  // Without it, release 5 also refuses more ranks than cores on a single named host.
  if (placement.nodes > 1 || !placement.hosts.empty())
    options.offer({"--map-by", fmt::format("ppr:{}:node", placement.per_node())}, {"N", "npernode"});
  // Open MPI counts cores, not hardware threads, and would refuse two processes on a small virtual machine.
  if (placement.hosts.empty() && placement.nodes.value_or(1) == 1) options.offer({"--oversubscribe"}, {"map-by"});
  if (needs_several_cores(test)) options.offer({"--bind-to", "none"});
  if (launcher.is_root) options.offer({"--allow-run-as-root"});
}

void add_hydra(const Placement& placement, Options& options) {
  options.offer({"-n", std::to_string(placement.processes)}, {"np"});
  if (!placement.hosts.empty())
    options.offer({"-hosts", fmt::format("{}", fmt::join(placement.hosts, ","))}, {"f", "hostfile", "machinefile"});
  if (placement.nodes) options.offer({"-ppn", std::to_string(placement.per_node())});
}

void add_intel_settings(const Test& test, const Launcher& launcher, Variables& env) {
  const auto offer = [&](const std::string& name) {
    if (!launcher.environment.contains(name)) env.try_emplace(name, "0");
  };
  // Inside a batch job it would otherwise ignore -ppn, unless the hosts are named.
  if (test.placement.nodes && test.placement.hosts.empty()) offer("I_MPI_JOB_RESPECT_PROCESS_PLACEMENT");
  if (needs_several_cores(test)) offer("I_MPI_PIN");
}

void add_pals(const Test& test, Options& options) {
  const Placement& placement = test.placement;
  options.offer({"-n", std::to_string(placement.processes)}, {"np"});
  if (placement.nodes) options.offer({"--ppn", std::to_string(placement.per_node())});
  if (!placement.hosts.empty())
    options.offer({"--hosts", fmt::format("{}", fmt::join(placement.hosts, ","))}, {"hostlist", "hostfile"});
  if (needs_several_cores(test)) options.offer({"--cpu-bind", "none"});
}

void ask_for_gpus(const Test& test, Options& options) {
  const Placement& placement = test.placement;
  const Benchmark& benchmark = test.benchmark;
  options.words.push_back(
      fmt::format("--gpus{}={}", placement.nodes ? "-per-node" : "",
                  placement.per_node() * benchmark.threads * benchmark.gpus_per_thread.value_or(1)));
}

void add_srun(const Test& test, const Launcher& launcher, Options& options) {
  const Placement& placement = test.placement;
  options.offer({fmt::format("--ntasks={}", placement.processes)}, {"n"});
  if (placement.nodes) {
    options.offer({fmt::format("--nodes={}", *placement.nodes)}, {"N"});
    options.offer({fmt::format("--ntasks-per-node={}", placement.per_node())});
  }
  if (!placement.hosts.empty()) options.offer({fmt::format("--nodelist={}", fmt::join(placement.hosts, ","))}, {"w"});
  options.offer({"--kill-on-bad-exit=1"}, {"K"});
  // A job that was submitted with --export=NONE hands that down to its steps.
  options.offer({"--export=ALL"});
  if (needs_several_cores(test)) options.offer({"--cpu-bind=none"}, {"cpu_bind"});
  if (test.benchmark.device_buffers && must_ask_for_gpus(launcher)) ask_for_gpus(test, options);
}

LauncherKind kind_by_version(const std::string& path, std::string_view version) {
  if (contains(version, "Intel(R) MPI")) return LauncherKind::intel_mpi;
  if (contains(version, "HYDRA")) return LauncherKind::mpich;
  return contains(version, "mpiexec version") || contains(path, "/pals/") ? LauncherKind::pals : LauncherKind::open_mpi;
}

/// ompi_info knows it wherever it was set: in the environment, or in a file of the site's or the user's.
std::string site_variables_of(const std::filesystem::path& launcher) {
  const std::string info = find_program(std::filesystem::path{launcher}.replace_filename("ompi_info"));
  const std::string output =
      info.empty() ? "" : output_of({{info, "--param", "mca", "base", "--level", "9", "--parsable"}});
  const auto value_of = [&](const std::string& name, const std::string& otherwise) {
    const std::string start = fmt::format("mca:mca:base:param:{}:value:", name);
    for (const std::string_view line : split(output, "\n")) {
      // A value with a colon stands in quotes.
      if (line.starts_with(start)) return fmt::format("{}", fmt::join(split(line.substr(start.size()), "\""), ""));
    }
    return otherwise;
  };
  const std::string name{variable_list};
  const std::string list = value_of(name, environment_variable(("OMPI_MCA_" + name).c_str()));
  return list.empty() ? "" : list + value_of(name + "_delimiter", ";");
}

}  // namespace

Launcher inspect_launcher(const std::string& program, std::optional<LauncherKind> kind) {
  Launcher launcher{.program = program, .environment = environment(), .is_root = geteuid() == 0};
  if (!kind && std::filesystem::path{program}.filename() == "srun") kind = LauncherKind::srun;
  const std::string path = find_program(program);
  const bool may_be_open_mpi = !path.empty() && kind.value_or(LauncherKind::open_mpi) == LauncherKind::open_mpi;
  const std::string version = may_be_open_mpi ? output_of({{path, "--version"}}) : "";
  launcher.dialect = kind.value_or(kind_by_version(path, version));
  if (may_be_open_mpi && launcher.dialect == LauncherKind::open_mpi && !contains(version, "(Open MPI) 5"))
    launcher.site_variables = site_variables_of(path);
  return launcher;
}

bool must_ask_for_gpus(const Launcher& launcher) {
  return launcher.dialect == LauncherKind::srun && !launcher.environment.contains("SLURM_JOB_ID") &&
         !Options{launcher}.has_any({"gres", "gpus", "G", "gpus-per-node", "gpus-per-task", "jobid"});
}

bool reaches_others(const Launcher& launcher, const Placement& placement) {
  return !placement.hosts.empty() || launcher.dialect == LauncherKind::srun || !launcher.arguments.empty() ||
         std::ranges::any_of(std::array{"SLURM_JOB_ID", "PBS_NODEFILE", "LSB_JOBID", "PE_HOSTFILE"},
                             [&](const char* name) { return launcher.environment.contains(name); });
}

CommandLine command_for(const Test& test, const Launcher& launcher) {
  CommandLine command{.env = test.env};
  if (!launcher.program.empty()) {
    Options options{launcher};
    std::vector<std::string> users = launcher.arguments;
    switch (launcher.dialect) {
      case LauncherKind::open_mpi:
        add_open_mpi(test, launcher, options);
        forward_variables(test, launcher, options, users);
        break;
      case LauncherKind::mpich:
        add_hydra(test.placement, options);
        // It binds nothing by itself, and MPI's times of unbound ranks are slow and unsteady.
        if (!needs_several_cores(test)) options.offer({"-bind-to", "core"});
        break;
      case LauncherKind::intel_mpi:
        add_hydra(test.placement, options);
        add_intel_settings(test, launcher, command.env);
        break;
      case LauncherKind::pals: add_pals(test, options); break;
      case LauncherKind::srun: add_srun(test, launcher, options); break;
    }
    command.words = std::move(options.words);
    command.words.insert(command.words.end(), users.begin(), users.end());
  }
  command.words.push_back(test.program);
  command.words.insert(command.words.end(), test.arguments.begin(), test.arguments.end());
  return command;
}

}  // namespace ringside
