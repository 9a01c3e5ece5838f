// The commands `measure` and `read`.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "api/batch_script.hpp"
#include "api/commands.hpp"
#include "api/measure_request.hpp"
#include "core/environment.hpp"
#include "core/file.hpp"
#include "measure/launch/process.hpp"
#include "measure/launch/session.hpp"
#include "measure/runs_table.hpp"
#include "render/format.hpp"

namespace ringside {
namespace {

namespace fs = std::filesystem;

constexpr Seconds usual_timeout{3600};

/// One slip of the fingers must not cost a scenario or a log, and a typing error must not cost an hour of measuring.
void refuse_to_overwrite(const std::string& file, std::string_view own_mark, const Place& place) {
  std::error_code absent;
  if (file.empty() || fs::is_other(file, absent)) return;
  const fs::path folder = fs::absolute(file).parent_path();
  if (fs::is_directory(file, absent) || access(folder.c_str(), W_OK) != 0)
    throw InputError{place, fmt::format("cannot write '{}'; name a file in a folder that you can write to", file)};
  std::string head(256, '\0');
  std::ifstream existing{file};
  head.resize(existing.read(head.data(), std::ssize(head)).gcount());
  if (!head.empty() && !contains(head, own_mark))
    throw InputError{place, fmt::format("'{}' is something else than this command writes; give a new name", file)};
}

std::string worker_of(const api::MeasureRequest& given, const api::Caller& caller, Backend backend) {
  std::string name{worker_names[backend]};
  const std::string beside = program_of(caller).replace_filename(name);
  for (const std::string& candidate : given.worker.empty() ? std::vector{beside, name} : std::vector{given.worker}) {
    if (std::string found = find_program(candidate); !found.empty()) return found;
  }
  // The user's may exist only on the hosts.
  if (!given.worker.empty() && (given.dry_run || !given.hosts.empty())) return given.worker;
  if (!given.worker.empty()) throw InputError{{"--worker " + given.worker}, "is no program; check the path"};
  if (given.dry_run) return name;
  throw InputError{{},
                   fmt::format("{0} is neither beside predict-cli nor on PATH; install the package {0}, or install {1} "
                               "and build again, or give --worker",
                               name, backend == Backend::mpi ? "an MPI library with its headers" : "CUDA and NCCL")};
}

Launcher launcher_of(const api::MeasureRequest& given, const api::Caller& caller, const Request& request) {
  const Placement& placement = request.placement;
  Launcher launcher{
      .program = given.launcher, .arguments = given.launcher_args, .worker = worker_of(given, caller, request.backend)};
  const bool alone = placement.processes == 1 && placement.hosts.empty() && launcher.arguments.empty();
  if (launcher.program.empty() && alone) return launcher;
  if (launcher.program.empty()) launcher.program = "mpirun";
  if (!given.dry_run && find_program(launcher.program).empty()) {
    throw InputError{{},
                     fmt::format("the launcher '{}' is not on PATH; load your MPI, or give --launcher srun or a path",
                                 launcher.program)};
  }
  launcher.dialect = launcher_kind_of(launcher.program);
  return launcher;
}

/// Whether the launcher can know of other hosts than this one.
bool reaches_others(const Launcher& launcher, const Placement& placement) {
  const Variables variables = environment();
  return !placement.hosts.empty() || launcher.dialect == LauncherKind::srun || !launcher.arguments.empty() ||
         std::ranges::any_of(std::array{"SLURM_JOB_ID", "PBS_NODEFILE", "LSB_JOBID", "PE_HOSTFILE"},
                             [&](const char* name) { return variables.contains(name); });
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

void write_batch_script(const api::MeasureRequest& given, const api::Caller& caller, Request request, Seconds timeout) {
  refuse_to_overwrite(given.sbatch, "#SBATCH --job-name=ringside", {"--sbatch"});
  // Slurm will name them; until then a plan only has to count them.
  if (request.placement.hosts.empty()) request.placement.hosts.resize(request.placement.nodes.value_or(0));
  replace_file(given.sbatch, batch_script(given, caller, request, make_plan(request), timeout), {"--sbatch"});
}

void warn_about_runs(std::span<const Observation> runs, Warnings& warnings) {
  for (const Observation& run : runs) {
    if (run.status != Status::ok) {
      warnings.add({run_name(run)}, run.problem);
    } else if (const auto missing = missing_fact(run)) {
      warnings.add({run.source.source}, *missing);
    }
  }
}

}  // namespace

Data execute(const api::ReadRequest& request, Context& context) {
  Data data = load_unguarded_data(request, context);
  if (const std::optional<WrittenFile> gathered = source_among(context.written, data.runs)) {
    // Runs may be gathered into one of their own files. Its copy is hidden, or they would count twice the next time.
    const fs::path file = gathered->file;
    keep_copy(file, fs::path{file}.replace_filename("." + file.filename().string()), context.warnings);
  }
  warn_about_runs(data.runs, context.warnings);
  return data;
}

MeasureOutcome execute(const api::MeasureRequest& request, Context& context) {
  Warnings& warnings = context.warnings;
  const Request wanted = request_of(request, warnings);
  const Seconds timeout = request.timeout.empty() ? usual_timeout : parse_time_limit(request.timeout, {"--timeout"});
  refuse_to_overwrite(request.output, R"("kind": "measurements")", {"-o"});
  if (!request.sbatch.empty()) {
    write_batch_script(request, context.caller, wanted, timeout);
    return {.batch_script = request.sbatch};
  }
  const std::vector<Round> rounds = make_plan(wanted);
  const Launcher launcher = launcher_of(request, context.caller, wanted);
  if (request.dry_run) return {.planned = PlannedLaunches{rounds, launcher}};
  check_reach(launcher, wanted.placement, warnings);

  // A full disk must not cost what standard output can still show.
  std::string unsaved;
  const auto save = [&](std::span<const Observation> runs) {
    try {
      if (!request.output.empty()) replace_file(request.output, render_json(runs_document(runs)), {"-o"});
      unsaved.clear();
    } catch (const InputError& error) {
      unsaved = error.what();
    }
  };
  std::error_code absent;
  const bool is_pipe = fs::is_other(request.output, absent);
  Progress progress{rounds, context.progress(), context.caller.progress_is_terminal};
  const SessionResult session = run_plan(
      rounds, {launcher, timeout, [&](auto runs) { is_pipe ? void() : save(runs); }, context.caller.owns_process},
      progress);
  save(session.runs);

  warn_about_runs(session.runs, warnings);
  MeasureOutcome result{.runs = session.runs};
  if (std::ranges::count(session.runs, Status::ok, &Observation::status) < std::ssize(session.runs))
    result.status = exit_fail;
  for (const std::string& refusal : session.refused) warnings.add({}, "not measured: " + refusal);
  if (!session.refused.empty() && result.status == exit_done) result.status = exit_bad_input;
  if (session.interruption != 0) result.status = signalled + session.interruption;
  if (!unsaved.empty()) {
    warnings.add({}, unsaved);
    result.status = exit_bad_input;
  } else {
    result.file = request.output;
  }
  return result;
}

}  // namespace ringside
