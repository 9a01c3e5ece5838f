#include "model/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/parallel.hpp"
#include "core/rounded.hpp"
#include "model/flow/progress.hpp"

namespace ringside {
namespace {

/// About 200 MB of JSON, which Perfetto still opens in a browser.
constexpr double most_traced_transfers = 2e6;
/// Limits the runs in parallel. A judgement: at about 100 bytes a connection, this is 2 GB of memory.
constexpr double most_connections_at_once = 20e6;
/// Limits the compilations in parallel. A judgement: at about 32 bytes a link, schedule included, this is 256 MB.
constexpr double most_links_at_once = 8e6;

int threads_within(int threads, double limit, double each) {
  return static_cast<int>(std::clamp<double>(limit / each, 1, threads));
}

void predict_analytically(const JobModel& model, CollectiveSweep& sweep, int threads) {
  const Parameters& parameters = sweep.predictor.parameters();
  Predictor& predictor = sweep.predictor;
  // Compiling is the work, and points that need the same schedule would only wait for each other.
  std::set<Algorithm> chosen;
  for (const Bytes size : sweep.sizes) {
    if (size > Bytes{} && !predictor.candidates().empty()) chosen.insert(predictor.choose(size, parameters).algorithm);
  }
  const std::vector algorithms(chosen.begin(), chosen.end());
  const auto links = static_cast<double>(model.scenario().topology().link_count());
  run_in_parallel(
      algorithms.size() * model.trials(), threads_within(threads, most_links_at_once, links), [&](std::size_t index) {
        std::ignore =
            predictor.compiled(algorithms[index % algorithms.size()], static_cast<int>(index / algorithms.size()));
      });
  // A judgement: starting a thread takes as long as predicting a few hundred points.
  constexpr double points_per_thread = 256;
  sweep.predictions.resize(sweep.sizes.size());
  run_in_parallel(
      sweep.sizes.size(), threads_within(threads, static_cast<double>(sweep.sizes.size()), points_per_thread),
      [&](std::size_t point) { sweep.predictions[point] = predictor.predict(sweep.sizes[point], parameters); });
}

class FlowSweeps {
 public:
  FlowSweeps(const JobModel& model, const SweepOptions& options) : model_{model}, options_{options} {}

  void add(CollectiveSweep& sweep) {
    sweep.flows.resize(sweep.sizes.size());
    // The largest comes first, so that a run past the budget is refused after one compilation.
    const auto largest = static_cast<std::size_t>(std::ranges::max_element(sweep.sizes) - sweep.sizes.begin());
    add_point(sweep, largest, options_.traces && tasks_.empty());
    for (std::size_t point = 0; point < sweep.sizes.size(); ++point) {
      if (point != largest) add_point(sweep, point, false);
    }
  }

  void run(int threads, std::ostream& err) {
    if (options_.traces && std::ranges::none_of(tasks_, &Task::traced))
      throw InputError{{"--trace"}, "nothing moves between ranks; give a size above 0 and two ranks or more"};
    if (tasks_.empty()) return;
    std::vector<Task*> longest_first;
    longest_first.reserve(tasks_.size());
    double transfers = 0;
    double connections = 0;
    for (Task& task : tasks_) {
      longest_first.push_back(&task);
      transfers += task.run.transfers();
      connections = std::max(connections, task.run.connections());
    }
    std::ranges::sort(longest_first, std::greater{}, [](const Task* task) { return task->run.events(); });
    FlowProgress progress{transfers, err};
    run_in_parallel(
        tasks_.size(), threads_within(threads, most_connections_at_once, connections), [&](std::size_t index) {
          Task& task = *longest_first[index];
          task.result = task.run.simulate(task.traced, [&](std::int64_t done) { progress.add(done); });
          if (model_.trials() == 1)
            progress.add_result(fmt::format("{} takes {}", task.name(), rounded(task.result.timing.total())));
        });
    for (std::size_t first = 0; first < tasks_.size(); first += model_.trials())
      conclude(std::span{tasks_}.subspan(first, model_.trials()));
  }

 private:
  struct Task {
    CollectiveSweep* sweep;
    std::size_t point;
    bool traced;
    FlowRun run;
    FlowResult result;

    [[nodiscard]] std::string name() const {
      return fmt::format("{} of {}", collective_names[sweep->collective], format_size(sweep->sizes[point]));
    }
  };

  void add_point(CollectiveSweep& sweep, std::size_t point, bool traced) {
    const Parameters& parameters = sweep.predictor.parameters();
    const Bytes size = sweep.sizes[point];
    Predictor& predictor = sweep.predictor;
    sweep.predictions.resize(sweep.sizes.size());
    if (size == Bytes{} || predictor.candidates().empty()) {
      sweep.predictions[point] = predictor.predict(size, parameters);
      return;
    }
    const auto [algorithm, protocol] = predictor.choose(size, parameters);
    for (int trial = 0; trial < model_.trials(); ++trial) {
      const JobCall call{&model_, &predictor.compiled(algorithm, trial), protocol, size, trial};
      tasks_.push_back({&sweep, point, traced && trial == 0, {call, predictor.background(), parameters}});
      check_limits(tasks_.back());
    }
  }

  void check_limits(const Task& task) {
    events_ += task.run.events();
    if (events_ > options_.max_events) {
      throw InputError{
          {"--engine flow"},
          fmt::format("this run needs more than the budget of {:.0f} events ({} alone takes {:.0f}); use --engine "
                      "analytic, which answers at once, or fewer sizes{}, or raise --max-events",
                      options_.max_events, task.name(), task.run.events(),
                      model_.trials() > 1 ? " and cluster.network.seeds" : "")};
    }
    if (task.traced && task.run.transfers() > most_traced_transfers) {
      throw InputError{{"--trace"},
                       fmt::format("{} has {:.0f} transfers, and a trace holds {:.0f}; use a smaller size, fewer nodes "
                                   "or fewer channels (NCCL_MAX_NCHANNELS)",
                                   task.name(), task.run.transfers(), most_traced_transfers)};
    }
  }

  static void conclude(std::span<Task> trials) {
    std::vector<Timing> timings;
    timings.reserve(trials.size());
    for (const Task& task : trials) timings.push_back(task.result.timing);
    Task& first = trials.front();
    CollectiveSweep& sweep = *first.sweep;
    sweep.predictions[first.point] =
        sweep.predictor.predict(sweep.sizes[first.point], timings, sweep.predictor.parameters());
    sweep.flows[first.point] = std::move(first.result);
  }

  const JobModel& model_;
  const SweepOptions& options_;
  std::vector<Task> tasks_;  ///< a point's trials stand together
  double events_ = 0;
};

}  // namespace

void run_sweeps(const JobModel& model, std::span<CollectiveSweep> sweeps, const SweepOptions& options,
                std::ostream& progress) {
  const int threads = options.threads;
  if (options.engine == EngineKind::analytic) {
    for (CollectiveSweep& sweep : sweeps) predict_analytically(model, sweep, threads);
    return;
  }
  FlowSweeps flows{model, options};
  for (CollectiveSweep& sweep : sweeps) flows.add(sweep);
  flows.run(threads, progress);
}

}  // namespace ringside
