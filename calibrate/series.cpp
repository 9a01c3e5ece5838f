#include "calibrate/series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "calibrate/run_jobs.hpp"
#include "core/statistics.hpp"
#include "measure/runs_table.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

Option option_of(const Point& point, Series& series) {
  const auto algorithm = algorithm_names.find(point.algorithm);
  const auto protocol = protocol_names.find(point.protocol);
  if (algorithm && protocol &&
      std::ranges::count(series.predictor.candidates(), Option{*algorithm, *protocol}, &Candidate::option) > 0) {
    return {*algorithm, *protocol};
  }
  return series.predictor.choose(point.size, series.scenario.parameters);
}

class Sorter {
 public:
  Sorter(const Scenario& scenario, const Assumptions& assumed, Warnings& warnings)
      : jobs_{scenario, assumed, warnings}, warnings_{warnings} {}

  void add(const Observation& run) {
    std::set<Series*> joined;
    try {
      const JobSpec spec = jobs_.describe(run);
      std::map<std::pair<Datatype, Reduction>, Series*> by_arithmetic;
      for (const Point& point : run.points) {
        const std::pair arithmetic{point.datatype.value_or(Datatype::float32),
                                   point.reduction.value_or(Reduction::sum)};
        Series*& series = by_arithmetic[arithmetic];
        if (series == nullptr) series = &series_of(spec, arithmetic.first, arithmetic.second);
        if (add_point(point, run.pacing, *series)) joined.insert(series);
      }
    } catch (const InputError& error) {
      result_.left_out.push_back({run_name(run), error.what()});
      return;
    }
    for (Series* series : joined) ++series->runs;
    if (run.pacing == Pacing::batched && !joined.empty()) {
      warnings_.add({},
                    "runs of batched calls (CUDA graphs, -m, or a window of sends) hide their latency, so only their "
                    "large sizes are used");
    }
    if (joined.empty())
      result_.left_out.push_back({run_name(run), run.pacing == Pacing::batched
                                                     ? "its calls are batched, and it has no large size"
                                                     : "it has no size above 0"});
  }

  [[nodiscard]] Measurements finish() && {
    std::erase_if(result_.series, [&](const auto& series) { return !points_.contains(series.get()); });
    for (const auto& series : result_.series) {
      for (auto& [size, point] : points_[series.get()]) {
        std::vector<double> seconds;
        seconds.reserve(point.times.size());
        for (const Seconds time : point.times) seconds.push_back(time.value());
        point.time = Seconds{median(std::move(seconds))};
        series->points.push_back(std::move(point));
      }
    }
    return std::move(result_);
  }

 private:
  /// Descriptions that differ only in what the model ignores, such as a datatype, lead to the same series.
  Series& series_of(JobSpec spec, Datatype datatype, Reduction reduction) {
    spec["datatype"] = datatype_names[datatype];
    spec["op"] = reduction_names[reduction];
    if (const auto known = by_spec_.find(spec); known != by_spec_.end()) return *known->second;
    auto made = std::make_unique<Series>(jobs_.scenario_of(spec), warnings_);
    Series*& series = by_key_[{key_of(made->model, made->collective), made->predictor.candidates().size()}];
    if (series == nullptr) series = result_.series.emplace_back(std::move(made)).get();
    return *(by_spec_[spec] = series);
  }

  bool add_point(const Point& point, Pacing pacing, Series& series) {
    if (point.size == Bytes{}) return false;
    const Option option = option_of(point, series);
    if (pacing == Pacing::batched &&
        regime_of(series.predictor.predict(option, point.size, series.scenario.parameters).timing) != Regime::bandwidth)
      return false;
    points_[&series]
        .try_emplace(whole_bytes(point.size), SeriesPoint{.size = point.size, .option = option})
        .first->second.times.push_back(point.time);
    return true;
  }

  RunJobs jobs_;
  Warnings& warnings_;
  std::map<JobSpec, Series*> by_spec_;
  std::map<std::pair<JobKey, std::size_t>, Series*> by_key_;
  std::map<const Series*, std::map<std::int64_t, SeriesPoint>> points_;
  Measurements result_;
};

}  // namespace

Series::Series(Setting root, Warnings& warnings)
    : scenario{read_scenario(std::move(root), warnings)},
      model{scenario},
      collective{scenario.job.collectives.front()},
      predictor{model, collective, warnings} {}

std::string Series::name() const {
  return fmt::format("{}, {} on {}", collective_names[collective], counted(scenario.job.ranks(), "rank"),
                     counted(scenario.job.nodes, "node"));
}

std::vector<Curve> Series::curves() {
  std::vector<Curve> all;
  std::optional<Option> running;
  for (const SeriesPoint& point : points) {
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

std::vector<std::vector<Curve>> curves_of(std::span<const std::unique_ptr<Series>> all) {
  std::vector<std::vector<Curve>> jobs;
  for (const auto& series : all) jobs.push_back(series->curves());
  return jobs;
}

std::vector<std::size_t> pinned_parameters(const Scenario& scenario) {
  const Setting* table = scenario.find("parameters");
  return table != nullptr ? default_parameters().apply(*table) : std::vector<std::size_t>{};
}

Measurements sort_into_series(const Scenario& scenario, std::span<const Observation> runs, const Assumptions& assumed,
                              Warnings& warnings) {
  Sorter sorter{scenario, assumed, warnings};
  for (const Observation& run : runs) sorter.add(run);
  return std::move(sorter).finish();
}

}  // namespace ringside
