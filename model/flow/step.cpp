#include "model/flow/step.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/flow/progress.hpp"
#include "model/flow/simulation.hpp"
#include "model/flow/streams.hpp"

namespace ringside {
namespace {

/// Judgements: about 2 GB of memory, and a few minutes.
constexpr double most_connections_in_step = 2e7;
constexpr double most_transfers_in_step = 1e9;

void require_within(double count, double most, const char* what) {
  if (count <= most) return;
  throw InputError{{"--engine flow"},
                   fmt::format("this step has {:.0f} {}, and the limit is {:.0f}; simulate the job on fewer nodes "
                               "or without other jobs, or leave out --engine",
                               count, what, most)};
}

/// The compute as a chain of tasks, from which the runs branch off and which they join again.
class StepProgram {
 public:
  StepProgram(std::span<const FlowStep::Run> runs, std::span<const CallPlan> calls)
      : task_of_(runs.size()), joins_(runs.size()) {
    // Place, run, and whether it is the run's end.
    std::vector<std::tuple<FlowStep::Place, std::size_t, bool>> marks;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      marks.emplace_back(runs[run].issued, run, false);
      marks.emplace_back(std::max(runs[run].issued, runs[run].needed), run, true);
    }
    std::ranges::sort(marks);
    std::map<int, int> latest_on_communicator;
    Seconds reached;
    int compute = add({});
    for (const auto& [place, run, is_end] : marks) {
      if (place.compute > reached) compute = add({{compute}, place.compute - std::exchange(reached, place.compute)});
      if (is_end) {
        joins_[run] = compute = add({{compute, task_of_[run]}});
        continue;
      }
      const CallPlan& call = calls[runs[run].call];
      int& latest = latest_on_communicator[runs[run].communicator];
      task_of_[run] = latest =
          add({{compute, latest}, call.analytic.launch * (call.size / call.call.size), runs[run].call});
    }
  }

  [[nodiscard]] std::vector<Seconds> waits_in(const SimulationResult& simulated) const {
    std::vector<Seconds> waits;
    waits.reserve(joins_.size());
    for (const int join : joins_)
      waits.push_back(simulated.task_ends[join] - simulated.task_ends[tasks[join].waits_for.front()]);
    return waits;
  }

  std::vector<FlowTask> tasks;

 private:
  int add(FlowTask task) {
    tasks.push_back(std::move(task));
    return static_cast<int>(tasks.size()) - 1;
  }

  std::vector<int> task_of_;
  std::vector<int> joins_;
};

/// Of the transfers that folding leaves.
double transfers_to_simulate(const FlowSet& set, std::span<const double> runs_of_call, double background_runs) {
  double transfers = 0;
  for (StreamId id = 0; id < set.size(); ++id) {
    const int call = set.jobs[set.stages[set.kind(id).stage].job].call;
    transfers += set.kind(id).stream.messages * (call == FlowSet::background ? background_runs : runs_of_call[call]);
  }
  return transfers;
}

}  // namespace

int FlowStep::add_call(const JobModel& model, Predictor& predictor, Bytes size, double scale) {
  const Parameters& parameters = predictor.parameters();
  const auto [algorithm, protocol] = predictor.choose(size, parameters);
  if (calls_.empty()) {
    for (const JobCall& other : predictor.background().calls()) background_.emplace_back(other, parameters);
  }
  calls_.emplace_back(JobCall{&model, &predictor.compiled(algorithm), protocol, size}, parameters, scale);
  return static_cast<int>(calls_.size()) - 1;
}

double FlowStep::background_runs(std::span<const double> runs_of_call) const {
  Seconds span;
  for (const Run& run : runs_) span = std::max(span, run.needed.compute);
  for (std::size_t call = 0; call < calls_.size(); ++call) span += calls_[call].scaled_time() * runs_of_call[call];
  double transfers = 0;
  double in_one_run = 0;
  for (const CallPlan& other : background_) {
    transfers += other.transfers * (span / other.scaled_time());
    in_one_run += other.transfers;
  }
  return in_one_run > 0 ? transfers / in_one_run : 0;
}

FlowStep::Waits FlowStep::simulate(std::ostream& progress, Warnings& warnings) const {
  if (runs_.empty()) return {};
  if (calls_.front().call.model->trials() > 1) {
    warnings.add({"--engine flow"},
                 "the step is simulated with only the first seed of the hashed routing; set cluster.network.seed to "
                 "try others");
  }
  // Each call also runs once by itself.
  std::vector<double> runs_of_call(calls_.size(), 1);
  for (const Run& run : runs_) ++runs_of_call[run.call];
  const double repeats = background_runs(runs_of_call);
  std::vector<CallPlan> all = calls_;
  all.insert(all.end(), background_.begin(), background_.end());
  double transfers = 0;
  double connections = 0;
  for (std::size_t call = 0; call < all.size(); ++call) {
    transfers += all[call].transfers * (call < calls_.size() ? runs_of_call[call] : repeats);
    connections += all[call].connections;
  }
  require_within(connections, most_connections_in_step, "connections");
  const FlowSet set{make_streams(all, static_cast<int>(calls_.size()), false).graph,
                    folding_passes(all, std::min(transfers, most_transfers_in_step))};
  require_within(transfers_to_simulate(set, runs_of_call, repeats), most_transfers_in_step, "transfers that differ");

  FlowProgress lines{transfers, progress};
  SimulationOptions options{.resolution = std::ranges::min(all, {}, &CallPlan::resolution).resolution,
                            .on_progress = [&](std::int64_t done) { lines.add(done); }};
  const auto run = [&](std::vector<FlowTask> program) {
    options.program = std::move(program);
    return ringside::simulate(set, options);
  };
  const StepProgram program{runs_, calls_};
  Waits waits{.together = program.waits_in(run(program.tasks)), .alone = std::vector<Seconds>(calls_.size())};
  std::vector<FlowTask> apart = program.tasks;
  for (FlowTask& task : apart) {
    if (!task.call) continue;
    Seconds& alone = waits.alone[*task.call];
    if (alone == Seconds{}) alone = run({{{}, task.pause, task.call}}).time;
    task = {task.waits_for, alone};
  }
  waits.apart = program.waits_in(run(std::move(apart)));
  return waits;
}

}  // namespace ringside
