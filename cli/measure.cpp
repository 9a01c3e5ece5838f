#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <thread>

#include "cli/batch_script.hpp"
#include "cli/commands.hpp"
#include "cli/measure_request.hpp"
#include "cli/runs_report.hpp"
#include "core/environment.hpp"
#include "core/file.hpp"
#include "measure/launch/process.hpp"
#include "measure/launch/session.hpp"
#include "measure/runs_table.hpp"
#include "report/format.hpp"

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

std::string worker_of(const MeasureArguments& given, Backend backend) {
  std::string name{worker_names[backend]};
  const std::string beside = fs::read_symlink("/proc/self/exe").replace_filename(name);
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

Launcher launcher_of(const MeasureArguments& given, const Request& request) {
  const Placement& placement = request.placement;
  Launcher launcher{
      .program = given.launcher, .arguments = given.for_launcher, .worker = worker_of(given, request.backend)};
  const bool alone = placement.processes == 1 && placement.hosts.empty() && launcher.arguments.empty();
  if (launcher.program.empty() && alone) return launcher;
  if (launcher.program.empty()) launcher.program = "mpirun";
  if (!given.dry_run && find_program(launcher.program).empty()) {
    throw InputError{{},
                     fmt::format("the launcher '{}' is not on PATH; load your MPI, or give --launcher srun or a path",
                                 launcher.program)};
  }
  launcher.dialect = dialect_of(launcher.program);
  return launcher;
}

/// Whether the launcher can know of other hosts than this one.
bool reaches_others(const Launcher& launcher, const Placement& placement) {
  const Variables variables = environment();
  return !placement.hosts.empty() || launcher.dialect == Dialect::srun || !launcher.arguments.empty() ||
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

Document list_launches(const std::vector<Round>& rounds, const Launcher& launcher) {
  Table table{.key = "launches", .columns = {{"round"}, {"test"}, {"processes"}, {"hosts"}, {"command", "command"}}};
  for (std::int64_t round = 0; round < std::ssize(rounds); ++round) {
    for (const Test& test : rounds[round]) {
      table.rows.push_back({round + 1, test.benchmark.test(), test.placement.processes, test.placement.hosts,
                            command_for(test, launcher).text()});
    }
  }
  return {.heading = {fmt::format("Ringside would make {} launch{}, in {}", table.rows.size(),
                                  table.rows.size() == 1 ? "" : "es", counted(std::ssize(rounds), "round"))},
          .facts = {{"kind", "plan"}},
          .tables = {std::move(table)}};
}

Document write_batch_script(const Arguments& arguments, Request request, Seconds timeout) {
  const std::string& file = arguments.measure.sbatch;
  refuse_to_overwrite(file, "#SBATCH --job-name=ringside", {"--sbatch"});
  // Slurm will name them; until then a plan only has to count them.
  if (request.placement.hosts.empty()) request.placement.hosts.resize(request.placement.nodes.value_or(0));
  replace_file(file, batch_script(arguments, request, make_plan(request), timeout), {"--sbatch"});
  return {
      .heading = {fmt::format("Ringside wrote a batch script; submit it with: sbatch {}", CommandLine{{file}}.text())},
      .facts = {{"kind", "batch_script"}, {"file", file}}};
}

}  // namespace

Result measure(const Arguments& arguments, std::ostream& err, Warnings& warnings) {
  const MeasureArguments& given = arguments.measure;
  const Request request = request_of(arguments, warnings);
  const Seconds timeout = given.timeout.empty() ? usual_timeout : parse_time_limit(given.timeout, {"--timeout"});
  refuse_to_overwrite(arguments.output, R"("kind": "measurements")", {"-o"});
  if (!given.sbatch.empty()) return {write_batch_script(arguments, request, timeout)};
  const std::vector<Round> rounds = make_plan(request);
  const Launcher launcher = launcher_of(given, request);
  if (given.dry_run) return {list_launches(rounds, launcher)};
  check_reach(launcher, request.placement, warnings);

  // A full disk must not cost what standard output can still show.
  std::string unsaved;
  const auto save = [&](std::span<const Observation> runs) {
    try {
      if (!arguments.output.empty()) replace_file(arguments.output, render_json(runs_document(runs)), {"-o"});
      unsaved.clear();
    } catch (const InputError& error) {
      unsaved = error.what();
    }
  };
  std::error_code absent;
  const bool is_pipe = fs::is_other(arguments.output, absent);
  Progress progress{rounds, err, &err == &std::cerr && isatty(STDERR_FILENO) != 0};
  const SessionResult session =
      run_plan(rounds, {launcher, timeout, [&](auto runs) { is_pipe ? void() : save(runs); }}, progress);
  save(session.runs);

  Result result{runs_report(session.runs, Output{arguments}, warnings)};
  if (std::ranges::count(session.runs, Status::ok, &Observation::status) < std::ssize(session.runs))
    result.status = exit_fail;
  for (const std::string& refusal : session.refused) warnings.add({}, "not measured: " + refusal);
  if (!session.refused.empty() && result.status == exit_done) result.status = exit_bad_input;
  if (session.interruption != 0) result.status = signalled + session.interruption;
  if (!unsaved.empty()) {
    warnings.add({}, unsaved);
    result.status = exit_bad_input;
  } else if (!arguments.output.empty()) {
    result.document.heading.front() += ", written to " + arguments.output;
  }
  return result;
}

}  // namespace ringside
