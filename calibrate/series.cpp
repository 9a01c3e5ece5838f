#include "calibrate/series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "calibrate/overheads.hpp"
#include "calibrate/run_jobs.hpp"
#include "calibrate/slow_launches.hpp"
#include "core/statistics.hpp"
#include "measure/runs_table.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

Option option_of(const Point& point, JobMeasurements& series) {
  const auto algorithm = algorithm_names.find(point.algorithm);
  const auto protocol = protocol_names.find(point.protocol);
  if (algorithm && protocol &&
      std::ranges::count(series.predictor.candidates(), Option{*algorithm, *protocol}, &Candidate::option) > 0) {
    return {*algorithm, *protocol};
  }
  return series.predictor.choose(point.size, series.scenario.parameters);
}

bool is_usable(const Point& point, Pacing pacing, JobMeasurements& series) {
  if (pacing != Pacing::batched) return true;
  return regime_of(series.predictor.predict(option_of(point, series), point.size, series.scenario.parameters).timing) ==
         Regime::bandwidth;
}

void merge(std::span<const RunCurve> launches, JobMeasurements& series) {
  std::map<std::int64_t, MeasuredSize> by_size;
  for (const RunCurve& launch : launches) {
    for (const Point* point : launch.points) {
      MeasuredSize& merged = by_size[whole_bytes(point->size)];
      if (merged.times.empty()) merged = {.size = point->size, .option = option_of(*point, series)};
      merged.times.push_back(point->time);
    }
  }
  series.runs = static_cast<int>(launches.size());
  for (auto& [size, point] : by_size) {
    std::vector<double> seconds;
    seconds.reserve(point.times.size());
    for (const Seconds time : point.times) seconds.push_back(time.value());
    point.time = Seconds{median(std::move(seconds))};
    series.points.push_back(std::move(point));
  }
}

class RunGrouper {
 public:
  RunGrouper(const Scenario& scenario, const AssumedSoftware& assumed, Warnings& warnings)
      : jobs_{scenario, assumed}, warnings_{warnings} {}

  void add(const Observation& run) {
    std::map<JobMeasurements*, std::vector<const Point*>> parts;
    try {
      // A calibration's jobs are told apart by their ranks and nodes, which groups would share with a job alone.
      if (run.groups > 1)
        throw InputError{{}, fmt::format("it ran {} groups at once, and a fit takes one job at a time", run.groups)};
      if (run.status != Status::ok) throw InputError{{}, run.problem};
      if (!run.test_options.empty()) {
        const auto& [name, value] = *run.test_options.begin();
        throw InputError{{}, fmt::format("it ran with {}={}, and a fit takes only plain runs", name, value)};
      }
      RunJob job = jobs_.describe(run, warnings_);
      for (const RunCurve& curve : run_curves({&run, 1})) {
        job.datatype = curve.datatype;
        job.reduction = curve.reduction;
        JobMeasurements& series = series_of(job);
        std::vector<const Point*>& usable = parts[&series];
        std::ranges::copy_if(curve.points, std::back_inserter(usable),
                             [&](const Point* point) { return is_usable(*point, run.pacing, series); });
        if (usable.empty()) parts.erase(&series);
      }
    } catch (const InputError& error) {
      result_.left_out.push_back({run_name(run), error.what()});
      return;
    }
    const bool batched = run.pacing == Pacing::batched;
    if (parts.empty()) {
      result_.left_out.push_back(
          {run_name(run), batched ? "its calls are batched, and it has no large size" : "it has no size above 0"});
    } else if (batched) {
      warnings_.add({},
                    "runs of batched calls (CUDA graphs, -m, or a window of sends) hide their latency, so only their "
                    "large sizes are used");
    }
    for (auto& [series, points] : parts) launches_[series].push_back(curve_through({&run}, std::move(points)));
  }

  [[nodiscard]] Measurements finish() && {
    std::erase_if(result_.series, [&](const auto& series) { return !launches_.contains(series.get()); });
    for (const auto& series : result_.series) {
      std::vector<RunCurve>& launches = launches_[series.get()];
      for (const auto& [run, slowness] : remove_slow_launches(launches)) {
        result_.left_out.push_back({run_name(*run), fmt::format("it is {:.1f} times slower than other launches of {}",
                                                                slowness, series->name())});
        result_.slow_runs.push_back(
            run->hosts.empty() ? run_name(*run) : fmt::format("{} ({})", run_name(*run), abridged(run->hosts, 2)));
      }
      merge(launches, *series);
    }
    return std::move(result_);
  }

 private:
  /// Descriptions that differ only in what the model ignores, such as a datatype, lead to the same series.
  JobMeasurements& series_of(const RunJob& job) {
    if (const auto known = by_job_.find(job); known != by_job_.end()) return *known->second;
    auto made = std::make_unique<JobMeasurements>(jobs_.scenario_of(job, warnings_), warnings_);
    JobMeasurements*& series = by_key_[{key_of(made->model, made->collective), made->predictor.candidates().size()}];
    if (series == nullptr) series = result_.series.emplace_back(std::move(made)).get();
    return *(by_job_[job] = series);
  }

  RunJobs jobs_;
  Warnings& warnings_;
  std::map<RunJob, JobMeasurements*> by_job_;
  std::map<std::pair<JobKey, std::size_t>, JobMeasurements*> by_key_;
  std::map<const JobMeasurements*, std::vector<RunCurve>> launches_;
  Measurements result_;
};

}  // namespace

JobMeasurements::JobMeasurements(ScenarioDescription asked, Warnings& warnings)
    : model{make_scenario(std::move(asked), warnings)},
      collective{scenario.job.collectives.front()},
      predictor{model.predictor(collective, warnings)} {}

std::string JobMeasurements::name() const {
  return fmt::format("{}, {} on {}", collective_names[collective], counted(scenario.job.ranks(), "rank"),
                     counted(scenario.job.nodes, "node"));
}

std::vector<Curve> JobMeasurements::curves() {
  std::vector<Curve> all;
  std::optional<Option> running;
  for (const MeasuredSize& point : points) {
    const auto time = [this, size = point.size, protocol = point.option.protocol,
                       &schedule = predictor.compiled(point.option.algorithm)](const Parameters& parameters) {
      return evaluate(schedule, protocol, size, model.conditions(), parameters);
    };
    // Sends and receives choose their protocol by themselves.
    const Option option{point.option.algorithm, time(scenario.parameters).protocol};
    if (std::exchange(running, option) != option) all.emplace_back();
    all.back().push_back({[time](const Parameters& parameters) { return time(parameters).total(); }, point.time});
  }
  return all;
}

std::vector<std::vector<Curve>> curves_of(std::span<const std::unique_ptr<JobMeasurements>> all) {
  std::vector<std::vector<Curve>> jobs;
  for (const auto& series : all) jobs.push_back(series->curves());
  return jobs;
}

std::vector<std::size_t> pinned_parameters(const Scenario& scenario) {
  std::vector<std::size_t> pinned;
  std::ranges::transform(scenario.asked.parameters, std::back_inserter(pinned), &ParameterValue::index);
  return pinned;
}

Measurements group_runs_by_job(const Scenario& scenario, std::span<const Observation> runs,
                               const AssumedSoftware& assumed, Warnings& warnings) {
  RunGrouper sorter{scenario, assumed, warnings};
  for (const Observation& run : runs) {
    if (!measures_overheads(run)) sorter.add(run);
  }
  return std::move(sorter).finish();
}

}  // namespace ringside
