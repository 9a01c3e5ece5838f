// The commands `measure` and `read`.

#include <fmt/format.h>

#include <algorithm>

#include "api/acceptance_run.hpp"
#include "api/batch_script.hpp"
#include "api/commands.hpp"
#include "api/measure_programs.hpp"
#include "api/measure_request.hpp"
#include "api/plan_time.hpp"
#include "api/runs_file.hpp"
#include "core/file.hpp"
#include "importers/pod_template.hpp"
#include "measure/launch/mpijob.hpp"
#include "measure/launch/transcript.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

namespace fs = std::filesystem;

constexpr Seconds usual_timeout{3600};
/// A judgement: many times a healthy launch, while a host that hangs does not hold up the others for hours.
constexpr Seconds acceptance_timeout{600};

Seconds timeout_of(const api::MeasureRequest& given, Plan plan) {
  if (!given.timeout.empty()) return parse_time_limit(given.timeout, {"--timeout"});
  return plan == Plan::accept ? acceptance_timeout : usual_timeout;
}

void write_batch_script(const api::MeasureRequest& given, Context& context, Request request) {
  refuse_to_overwrite(given.sbatch, "#SBATCH --job-name=ringside", {"--sbatch"});
  // Slurm will name them; until then a plan only has to count them.
  for (int host = static_cast<int>(request.placement.hosts.size()); host < request.placement.nodes; ++host)
    request.placement.hosts.push_back(std::to_string(host));
  const std::vector<Round> rounds = plan_with_tools(given, context, request);
  replace_file(given.sbatch, batch_script(given, context.caller, request, rounds, timeout_of(given, request.plan)),
               {"--sbatch"});
}

/// All that makes two measurements differ, beyond their tests.
std::string id_of(std::span<const Round> rounds, const Launcher& launcher, const std::string& image) {
  std::vector<std::string> circumstances = launcher.arguments;
  circumstances.push_back(image);
  for (const auto& [name, value] : library_settings(launcher.environment))
    circumstances.insert(circumstances.end(), {name, value});
  return plan_id(rounds, circumstances);
}

void write_mpijobs(const api::MeasureRequest& given, std::span<const Round> rounds, const Launcher& launcher,
                   Seconds timeout) {
  const auto files = mpijob_files(rounds, {given.image,
                                           given.pod_template.empty() ? "" : read_pod_template(given.pod_template),
                                           {given.pod_template},
                                           launcher,
                                           timeout,
                                           id_of(rounds, launcher, given.image)});
  std::error_code failure;
  fs::create_directories(given.mpijob, failure);
  // The logs of another plan would be judged with this one's.
  if (failure || !fs::is_empty(given.mpijob, failure)) {
    throw InputError{
        {"--mpijob"},
        fmt::format("'{}' is no empty folder; give a new name in a folder that you can write to", given.mpijob)};
  }
  for (const auto& [name, text] : files) replace_file(fs::path{given.mpijob} / name, text, {"--mpijob"});
}

void announce_acceptance(const Request& request, const PlannedLaunches& plan, std::span<const Observation> earlier,
                         std::ostream& progress) {
  progress << fmt::format(
      "Acceptance of {} with {}: {} launches in {}, about {}, and then retests if any host is in doubt\n",
      counted(std::ssize(request.placement.hosts), "host"), as_requested(plan.rounds.front().front(), {}).run.tool,
      launches_in(plan.rounds), counted(std::ssize(plan.rounds), "round"), rough(plan.time.value_or(Seconds{})));
  if (request.leaves.empty() && request.placement.hosts.size() > 2)
    progress << "No leaf switches are known, so none is tested by itself; --switches topology.conf would name them\n";
  if (!earlier.empty()) {
    progress << fmt::format("Resuming after the {} of {}; remove the file to start afresh\n",
                            counted(std::ssize(earlier), "run"), earlier.front().date);
  }
}

std::string accept_command(const api::MeasureRequest& given) {
  CommandLine command{{"predict-cli", "accept", given.scenario.empty() ? "SCENARIO" : given.scenario, given.output}};
  for (const auto& [key, value] : given.set)
    command.words.insert(command.words.end(), {"--set", fmt::format("{}={}", key, value)});
  for (const auto& [option, value] : {std::pair{"--hosts", given.hosts}, {"--gpus", given.gpus}}) {
    if (!value.empty()) command.words.insert(command.words.end(), {option, value});
  }
  return command.text() + " --report acceptance.html";
}

void warn_about_runs(std::span<const Observation> runs, Warnings& warnings) {
  for (const Observation& run : runs) {
    if (run.status != Status::ok) {
      warnings.add(
          {run_name(run) + (run.launch.command.empty() || run.hosts.empty() ? "" : " on " + abridged(run.hosts, 2))},
          run.problem);
    } else if (const auto missing = missing_fact(run)) {
      warnings.add({run.source.source}, *missing);
    }
  }
}

MeasureOutcome run_launches(const api::MeasureRequest& given, const MeasuringJob& job, const PlannedLaunches& plan,
                            Context& context) {
  Warnings& warnings = context.warnings;
  const Request& request = job.request;
  MeasureOutcome result{.is_acceptance = request.plan == Plan::accept};
  RunsFile file{given.output, id_of(plan.rounds, plan.launcher, "")};
  std::vector<Observation> earlier;
  if (result.is_acceptance) {
    earlier = file.resume(warnings);
    announce_acceptance(request, plan, earlier, context.progress());
  }
  Progress progress{context.progress(), context.caller.progress_is_terminal};
  const auto save = [&](std::vector<Observation> runs) { file.save(with_rest_of_plan(std::move(runs), request)); };
  Session session{{plan.launcher, timeout_of(given, request.plan), save, context.caller.owns_process, request.leaves,
                   result.is_acceptance},
                  progress,
                  std::move(earlier)};
  if (result.is_acceptance) {
    run_acceptance(request, job.expectations.get(), session, context.progress());
  } else {
    session.run(plan.rounds);
  }
  const int interruption = session.interruption();
  const bool is_finished = interruption == 0 && session.halt().empty();
  result.runs = is_finished ? session.runs() : with_rest_of_plan(session.runs(), request);
  warn_about_runs(result.runs, warnings);
  if (!session.halt().empty()) {
    warnings.add(
        {},
        fmt::format(
            "the plan has stopped, since no launch of a round could run ({}). Mend that, and the same command resumes",
            session.halt()));
  }
  if (file.save_last(result.runs, is_finished, warnings)) result.file = given.output;
  if (result.is_acceptance && is_finished && !result.file.empty()) result.next_command = accept_command(given);

  if (std::ranges::count(result.runs, Status::ok, &Observation::status) < std::ssize(result.runs))
    result.status = exit_fail;
  for (const std::string& refusal : session.refused()) warnings.add({}, "not measured: " + refusal);
  if (!session.refused().empty() && result.status == exit_done) result.status = exit_bad_input;
  if (interruption != 0) result.status = signalled + interruption;
  if (file.has_failed()) result.status = exit_bad_input;
  return result;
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
  MeasuringJob job = job_of(request, context.warnings);
  const Seconds timeout = timeout_of(request, job.request.plan);
  refuse_to_overwrite(request.output, R"("kind": "measurements")", {"-o"});
  if (!request.sbatch.empty()) {
    write_batch_script(request, context, job.request);
    return {.batch_script = request.sbatch};
  }
  PlannedLaunches plan{plan_with_tools(request, context, job.request), launcher_of(request, job.request.placement)};
  if (request.dry_run || job.request.plan == Plan::accept) plan.time = plan_time(plan.rounds, job.expectations.get());
  if (request.dry_run) return {.planned = std::move(plan)};
  if (!request.mpijob.empty()) {
    write_mpijobs(request, plan.rounds, plan.launcher, timeout);
    return {.mpijob_folder = request.mpijob};
  }
  if (job.request.plan == Plan::accept && request.output.empty())
    throw InputError{{"--plan accept"}, "needs a file for its runs, from which it can also resume; give -o runs.json"};
  if (must_ask_for_gpus(plan.launcher) && !plan.rounds.front().front().benchmark.gpus_per_thread) {
    context.warnings.add({"--launcher srun"},
                         "cannot ask Slurm for all GPUs of a node, so it asks for one; give --per-node or -g");
  }
  check_reach(plan.launcher, job.request.placement, context.warnings);
  return run_launches(request, job, plan, context);
}

}  // namespace ringside
