#include "api/measure_programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "core/environment.hpp"
#include "measure/launch/process.hpp"
#include "measure/logs/shell.hpp"

namespace ringside {
namespace {

/// Nothing runs now, so no program has to be here.
bool only_plans(const api::MeasureRequest& given) {
  return given.dry_run || !given.sbatch.empty() || !given.mpijob.empty();
}

/// The user's program may exist only on the hosts, or in a container that the launcher's arguments start.
bool may_be_elsewhere(const api::MeasureRequest& given, const Request& request) {
  return only_plans(given) || !request.placement.hosts.empty() || !given.launcher_args.empty();
}

/// Empty if it is not found.
std::string own_worker(const api::Caller& caller, Backend backend) {
  const std::string name{worker_names[backend]};
  const std::string beside = find_program(program_of(caller).replace_filename(name));
  return beside.empty() ? find_program(name) : beside;
}

std::string worker_of(const api::MeasureRequest& given, Context& context, const Request& request) {
  std::string name{worker_names[request.backend]};
  if (!given.mpijob.empty()) return given.worker.empty() ? name : given.worker;
  if (std::string found =
          given.worker.empty() ? own_worker(context.caller, request.backend) : find_program(given.worker);
      !found.empty())
    return found;
  if (!given.worker.empty() && may_be_elsewhere(given, request)) return given.worker;
  if (!given.worker.empty()) throw InputError{{"--worker " + given.worker}, "is no program; check the path"};
  const bool is_mpi = request.backend == Backend::mpi;
  const std::string missing = fmt::format(
      "{0} is neither beside predict-cli nor on PATH; give --tool with the folder of {1}, or install the package {0}, "
      "or install {2} and build again",
      name, is_mpi ? "OSU or IMB" : "nccl-tests", is_mpi ? "an MPI library with its headers" : "CUDA and NCCL");
  if (!only_plans(given)) throw InputError{{}, missing};
  context.warnings.add({}, "the plan needs its worker where it runs, and here " + missing);
  return name;
}

/// nccl-tests has no "-g all". The GPUs can be counted only for a launch on this host.
void count_own_gpus(const api::MeasureRequest& given, Request& request) {
  const auto option = std::ranges::find(request.arguments, "-g");
  const bool is_here = given.launcher.empty() && given.sbatch.empty() && given.mpijob.empty() &&
                       request.placement.hosts.empty() && request.placement.processes == 1;
  if (option == request.arguments.end() || option[1] != "all" || !is_here ||
      std::ranges::count(request.arguments, "-t") > 0)
    return;
  std::ptrdiff_t gpus = std::ssize(split(environment_variable("CUDA_VISIBLE_DEVICES"), ","));
  if (gpus == 0) {
    const std::string listing = output_of({{"nvidia-smi", "-L"}});
    gpus = std::ranges::count_if(split(listing, "\n"), [](std::string_view line) { return line.starts_with("GPU "); });
  }
  if (gpus > 0) option[1] = std::to_string(gpus);
}

std::vector<Round> plan_with_site_tool(const api::MeasureRequest& given, Request& request) {
  if (request.placement.processes > 1 && request.tools.lacks_mpi()) {
    throw InputError{{request.tools.program_for("all_reduce")},
                     "was built without MPI, so each process would run alone; build nccl-tests with MPI=1"};
  }
  count_own_gpus(given, request);
  return make_plan(request);
}

}  // namespace

std::vector<Round> plan_with_tools(const api::MeasureRequest& given, Context& context, Request& request) {
  std::string named = given.tool;
  if (named.empty() && is_benchmark(given.worker)) named = given.worker;
  // What is on this host says nothing of an image.
  if (named.empty() && given.worker.empty() && !given.mpijob.empty() && request.backend == Backend::nccl)
    named = "nccl-tests";
  if (!named.empty()) request.tools = toolbox_of(named, request.backend, given.mpijob.empty());
  if (request.tools.tool != Tool::worker) {
    if (!request.tools.is_here && (request.tools.folder.empty() ? !only_plans(given) && given.launcher_args.empty()
                                                                : !may_be_elsewhere(given, request))) {
      throw InputError{{"--tool " + named},
                       fmt::format("found no {} there; give the folder that holds its programs",
                                   request.tools.program_for("all_reduce"))};
    }
    return plan_with_site_tool(given, request);
  }
  if (named.empty() && given.worker.empty() && request.backend == Backend::nccl) {
    Request preferred = request;
    preferred.tools = toolbox_of("nccl-tests", request.backend, true);
    preferred.tools.worker = own_worker(context.caller, request.backend);
    try {
      if (preferred.tools.is_here) {
        std::vector<Round> rounds = plan_with_site_tool(given, preferred);
        request = std::move(preferred);
        return rounds;
      }
    } catch (const InputError& error) {
      if (preferred.tools.worker.empty()) throw;
      context.warnings.add(
          {}, fmt::format("Ringside's own worker measures, and not the nccl-tests on PATH ({})", error.what()));
    }
  }
  request.tools.worker = worker_of(given, context, request);
  return make_plan(request);
}

Launcher launcher_of(const api::MeasureRequest& given, const Placement& placement) {
  std::optional<LauncherKind> kind;
  if (!given.launcher_kind.empty()) kind = launcher_kind_names.parse(given.launcher_kind, {"--launcher-kind"});
  std::string program = given.launcher;
  if (program.empty() && !kind && placement.processes == 1 && placement.hosts.empty() && given.launcher_args.empty())
    return {.environment = environment()};
  if (program.empty()) program = kind == LauncherKind::srun ? "srun" : "mpirun";
  if (given.launcher.empty() && kind == LauncherKind::pals) program = "mpiexec";
  if (!given.mpijob.empty()) {
    Launcher launcher{program,
                      kind.value_or(program == "srun" ? LauncherKind::srun : LauncherKind::open_mpi),
                      given.launcher_args,
                      {{"LD_LIBRARY_PATH", ""}},
                      true};
    // sshd starts the ranks without the image's PATH.
    if (launcher.dialect == LauncherKind::open_mpi)
      launcher.arguments.insert(launcher.arguments.begin(), {"-x", "PATH"});
    return launcher;
  }
  if (!given.dry_run && find_program(program).empty()) {
    throw InputError{
        {}, fmt::format("the launcher '{}' is not on PATH; load your MPI, or give --launcher srun or a path", program)};
  }
  Launcher launcher = inspect_launcher(program, kind);
  launcher.arguments = given.launcher_args;
  return launcher;
}

void check_reach(const Launcher& launcher, const Placement& placement, Warnings& warnings) {
  if (reaches_others(launcher, placement)) return;
  if (placement.nodes > 1) {
    throw InputError{{},
                     fmt::format("the job has {} nodes; name them with --hosts, or give --launcher srun or --nodes 1",
                                 placement.nodes.value_or(1))};
  }
  if (const auto cpus = static_cast<int>(std::thread::hardware_concurrency()); placement.processes > cpus) {
    warnings.add({}, fmt::format("{} processes share {}, so their times show the scheduler; lower --np",
                                 placement.processes, counted(cpus, "CPU")));
  }
}

}  // namespace ringside
