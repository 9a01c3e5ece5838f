#include "api/tuning_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "api/measure_programs.hpp"
#include "api/measure_request.hpp"
#include "api/runs_file.hpp"
#include "measure/launch/session.hpp"
#include "tune/limits.hpp"
#include "tune/race.hpp"

namespace ringside {
namespace {

// Judgements: a coffee break; and many times a healthy sweep, since a forced setting may hang.
constexpr Seconds usual_budget{1800};
constexpr Seconds usual_launch_timeout{600};

struct Heat {
  const Proposals* proposals = nullptr;
  Round launch;                     ///< of the default
  std::vector<Variables> settings;  ///< to launch in the next round
};

/// A workload's sizes are measured as the powers of two around them, so that a rule can span them.
api::MeasureRequest launch_of(const api::TuneRequest& given, const TuningTarget& target) {
  api::MeasureRequest launch{given};
  launch.collective = collective_names[target.collective];
  if (target.counts.empty()) return launch;
  for (const auto& [name, value] : given.worker_options) {
    if (name == "-b" || name == "-e")
      throw InputError{{name}, "has no effect on a workload, which gives the sizes; name a --collective to sweep"};
  }
  launch.np = launch.nodes = launch.per_node = std::nullopt;
  const auto power_of_two = [](double exponent) { return std::to_string(std::llround(std::exp2(exponent))); };
  launch.set.insert(launch.set.end(),
                    {{"job.nodes", std::to_string(target.nodes)},
                     {"job.ranks_per_node", std::to_string(target.ranks_per_node)},
                     {"job.sizes", fmt::format("{{ min = {}, max = {}, factor = 2 }}",
                                               power_of_two(std::floor(std::log2(target.sizes.front().value()))),
                                               power_of_two(std::ceil(std::log2(target.sizes.back().value()))))}});
  return launch;
}

void require_open_mpi(const Observation& run) {
  const auto library = run.stack.find("mpi");
  if (run.backend == Backend::mpi && library != run.stack.end() && !contains(library->second, "Open MPI")) {
    throw InputError{{"--measure"},
                     fmt::format("can force the algorithms of Open MPI only, and this is {}", library->second)};
  }
}

class Race {
 public:
  Race(Session& session, Seconds budget, const Variables& intended, std::ostream& progress)
      : session_{session}, budget_{budget}, intended_{intended}, progress_{progress} {}

  [[nodiscard]] RaceSummary run(std::vector<Heat> heats) && {
    for (const Heat& heat : heats)
      summary_.launches_of_grid += (heat.proposals->considered + 1) * most_launches_of_setting;
    for (std::size_t round = 0; round < most_launches_of_setting && !summary_.is_cut_short; ++round) {
      for (Heat& heat : heats) run_heat(heat, round);
      choose_again(heats);
    }
    summary_.time = watch_.elapsed();
    summary_.interruption = session_.interruption();
    return summary_;
  }

 private:
  /// The default goes first and last in turn, so that a drift favours neither side.
  void run_heat(Heat& heat, std::size_t round) {
    if (heat.settings.empty()) return;
    heat.settings.insert(heat.settings.begin(), Variables{});
    if (round % 2 == 1) std::ranges::reverse(heat.settings);
    for (const Variables& setting : heat.settings) {
      const Seconds usual_launch = watch_.elapsed() / std::max(1.0, static_cast<double>(summary_.launches));
      summary_.is_cut_short =
          summary_.is_cut_short || session_.has_stopped() || watch_.elapsed() + usual_launch > budget_;
      if (summary_.is_cut_short) return;
      Round launch = heat.launch;
      for (const auto& [name, value] : setting) launch.front().env[name] = value;
      progress_ << fmt::format("Round {}: {}\n", round + 1, setting.empty() ? "the default" : assignments(setting))
                << std::flush;
      session_.run({std::move(launch)});
      ++summary_.launches;
      if (round > 0 || !setting.empty() || session_.runs().empty()) continue;
      const Observation first = session_.runs().back();
      require_open_mpi(first);
      // Nothing can beat a default that does not run.
      if (first.status != Status::ok) return;
    }
  }

  void choose_again(std::span<Heat> heats) const {
    const std::vector<Observation> runs = session_.runs();
    Warnings told_at_the_end;
    const Contests contests = contests_in(runs, intended_, told_at_the_end);
    const std::vector<Standings> all = standings_of(contests.all);
    for (Heat& heat : heats) {
      const TuningTarget& target = heat.proposals->target;
      const auto own = std::ranges::find_if(all, [&](const Standings& each) {
        return each.contest->collective == target.collective &&
               (target.counts.empty() ||
                (each.contest->ranks == target.ranks() && each.contest->nodes == target.nodes));
      });
      heat.settings = own == all.end() ? std::vector<Variables>{} : close_calls(*own, target);
    }
  }

  Session& session_;
  Seconds budget_;
  const Variables& intended_;
  std::ostream& progress_;
  Stopwatch watch_;
  RaceSummary summary_;
};

}  // namespace

void run_race(const api::TuneRequest& request, std::span<const Proposals> proposals, const Variables& intended,
              Context& context, TuneOutcome& outcome) {
  const Seconds budget = request.budget.empty() ? usual_budget : parse_time_limit(request.budget, {"--budget"});
  const Seconds timeout = request.timeout.empty() ? std::min(usual_launch_timeout, budget)
                                                  : parse_time_limit(request.timeout, {"--timeout"});
  refuse_to_overwrite(request.runs, R"("kind": "measurements")", {"--runs"});
  std::vector<Heat> heats;
  std::optional<Launcher> launcher;
  for (const Proposals& each : proposals) {
    if (each.best.empty()) continue;
    const api::MeasureRequest launch = launch_of(request, each.target);
    MeasuringJob job = job_of(launch, context.warnings);
    Heat& heat = heats.emplace_back(Heat{&each, plan_with_tools(launch, context, job.request).front()});
    for (const Proposal& proposal : each.best) heat.settings.push_back(proposal.setting);
    if (!launcher || job.request.placement.nodes > 1) launcher = launcher_of(launch, job.request.placement);
    check_reach(*launcher, job.request.placement, context.warnings);
  }
  if (!launcher) return;
  RunsFile file{request.runs, ""};
  std::ostream quiet{nullptr};
  Progress progress{quiet, false};
  Session session{
      {*launcher, timeout, [&](const std::vector<Observation>& runs) { file.save(runs); }, context.caller.owns_process},
      progress};
  const RaceSummary summary = Race{session, budget, intended, context.progress()}.run(std::move(heats));
  outcome.race = summary;
  outcome.runs = session.runs();
  for (const std::string& refusal : session.refused()) context.warnings.add({}, "not measured: " + refusal);
  file.save_last(outcome.runs, true, context.warnings);
  if (summary.interruption != 0) outcome.status = signalled + summary.interruption;
  if (file.has_failed()) outcome.status = exit_bad_input;
}

}  // namespace ringside
