#include "capacity/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "capacity/call_times.hpp"
#include "core/parallel.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

constexpr Seconds day{86'400};

bool shapes_cluster(const Variation& variation) {
  return !variation.is_under("workload") && !variation.is_under("prices");
}

/// These say how things are, and the others what might be.
bool bears_on_anchor(const Variation& variation) {
  return variation.is_under("workload.anchor") || variation.is_under("parameters") || variation.is_under("gpus");
}

/// A workload makes its own calls, on all GPUs that no other job has.
void clear_benchmark(StudyRequest& request, Warnings& warnings) {
  std::vector<std::string> keys{"collectives",     "sizes",      "datatype",    "op",
                                "gpus_per_thread", "group_size", "group_stride"};
  const Setting* cluster = request.root.find("cluster");
  const Setting* gpu = cluster != nullptr ? cluster->find("gpu") : nullptr;
  if (gpu != nullptr && folded(gpu->text()) != "none") keys.emplace_back("ranks_per_node");
  if (request.root.find("other_job") == nullptr) keys.emplace_back("nodes");
  const auto job = std::ranges::find(request.root.children, "job", &Setting::key);
  for (const std::string& key : keys) {
    if (std::ranges::any_of(request.variations,
                            [&](const Variation& variation) { return variation.is_under("job." + key); })) {
      throw InputError{{"--vary job." + key},
                       "has no effect on a workload, which runs on all GPUs; vary a key of cluster or workload"};
    }
    const Setting* given = job != request.root.children.end() ? job->find(key) : nullptr;
    if (given == nullptr) continue;
    if (key == "nodes" || key == "ranks_per_node")
      warnings.add(given->place, given->path + " has no effect on a workload, which runs on all GPUs");
    job->erase(key);
  }
}

/// The calls' intervals are carried through the anchor, which takes up what they share.
void add_range(const AnchoredStep* anchor, double compute_error, Forecast& forecast) {
  const auto under = [&](Seconds CallTime::* estimate) {
    const StepFactors factors{.estimate = estimate};
    return time_step(forecast.plan, anchor != nullptr ? anchor->fitted(factors) : factors);
  };
  forecast.step = under(&CallTime::time);
  forecast.efficiency = forecast.step.compute_share() / (anchor != nullptr ? anchor->compute_share() : 1);
  const Seconds time = forecast.step.total();
  const auto [least, most] = std::minmax({under(&CallTime::low).total(), time, under(&CallTime::high).total()});
  forecast.low = time / std::exp(std::hypot(std::log(time / least), compute_error));
  forecast.high = time * std::exp(std::hypot(std::log(most / time), compute_error));
}

/// Runs a task, and returns what made it fail.
std::optional<Refusal> attempt(const std::function<void()>& task) {
  try {
    task();
  } catch (const Infeasible& error) {
    return Refusal{error.what(), true};
  } catch (const InputError& error) {
    return Refusal{error.what()};
  }
  return std::nullopt;
}

class WorkloadStudy {
 public:
  explicit WorkloadStudy(StudyRequest request)
      : request_{std::move(request)},
        all_{combinations_of(request_.variations)},
        study_{.variations = request_.variations, .designs = std::vector<Design>(all_.size())},
        anchor_of_(all_.size()),
        refusals_(all_.size()) {}

  [[nodiscard]] Study run(Warnings& warnings) && {
    model_anchors(warnings);
    const auto sets = sets_agreeing_on(request_.variations, all_, shapes_cluster);
    run_with_warnings(sets.size(), request_.threads, warnings, [&](std::size_t set, Warnings& own) {
      const auto refusal = attempt([&] { study_cluster(sets[set], own); });
      if (!refusal) return;
      for (const std::size_t index : sets[set]) refusals_[index] = refusal;
    });
    check_refusals(request_.variations, all_, refusals_);
    for (std::size_t index = 0; index < all_.size(); ++index) {
      study_.designs[index].choices = all_[index];
      study_.designs[index].obstacle = refusals_[index].value_or(Refusal{}).message;
    }
    return std::move(study_);
  }

 private:
  [[nodiscard]] Setting settings(std::size_t index, const VariationFilter& counts = nullptr) const {
    return varied(request_.root, request_.variations, all_[index], counts);
  }

  void model_anchors(Warnings& warnings) {
    const Setting first = settings(0, bears_on_anchor);
    if (const Setting* workload = first.find("workload"); workload == nullptr || workload->find("anchor") == nullptr)
      return;
    const auto sets = sets_agreeing_on(request_.variations, all_, bears_on_anchor);
    study_.anchors.resize(sets.size());
    run_with_warnings(sets.size(), request_.threads, warnings, [&](std::size_t set, Warnings& own) {
      auto anchor = model_anchor(settings(sets[set].front(), bears_on_anchor), request_.calibration, own);
      if (!anchor) return;
      study_.anchors[set] = std::move(*anchor);
      for (const std::size_t index : sets[set]) anchor_of_[index] = set;
    });
  }

  /// Designs that differ only in workload and prices share the graph and the groups' models.
  void study_cluster(std::span<const std::size_t> indices, Warnings& warnings) {
    const Scenario scenario = read_scenario(settings(indices.front(), shapes_cluster), warnings);
    CallTimes times{scenario, request_.calibration, warnings};
    for (const std::size_t index : indices)
      refusals_[index] = attempt([&] { study_design(index, scenario, times, warnings); });
  }

  void study_design(std::size_t index, const Scenario& scenario, CallTimes& times, Warnings& warnings) {
    Design& design = study_.designs[index];
    const Setting root = settings(index);
    design.bill = bill_of(scenario.cluster, root, warnings);
    Cluster& cluster = design.cluster.emplace(scenario.cluster);
    if (cluster.network) cluster.network->fabric = nullptr;

    Forecast forecast{.workload = read_workload(root.require("workload", "{}"), warnings), .anchor = anchor_of_[index]};
    forecast.workload.place = all_.size() == 1 ? forecast.workload.place : Place{};
    forecast.plan = plan_step(forecast.workload, scenario);
    times.fill_in(forecast.plan);
    const AnchoredStep* anchor = forecast.anchor ? &study_.anchors[*forecast.anchor] : nullptr;
    Extrapolation extrapolation = extrapolation_of(scenario, forecast.workload, forecast.plan, anchor);
    add_range(anchor, extrapolation.error, forecast);
    forecast.extrapolation = std::move(extrapolation.kinds);
    design.forecast = std::move(forecast);
  }

  StudyRequest request_;
  std::vector<Choices> all_;
  Study study_;
  std::vector<std::optional<std::size_t>> anchor_of_;
  std::vector<std::optional<Refusal>> refusals_;
};

/// One price for what the sweep compares would make the better part look free.
void warn_about_flat_prices(const StudyRequest& request, Warnings& warnings) {
  const Setting* prices = request.root.find("prices");
  for (const auto& [key, part, example] : {std::tuple{"cluster.network.nic_rate", "nic", "400 Gb/s"},
                                           {"cluster.gpu", "gpu", "H100"},
                                           {"cluster.gpu", "node", "H100"}}) {
    const Setting* price = prices != nullptr ? prices->find(part) : nullptr;
    if (price == nullptr || price->kind == Setting::Kind::table ||
        std::ranges::count(request.variations, key, &Variation::key) == 0)
      continue;
    warnings.add(price->place,
                 fmt::format(R"({} is the same for every {}; give one for each, as in {} = {{ "{}" = {} }})",
                             price->path, key, part, example, price->text()));
  }
}

}  // namespace

std::optional<double> Forecast::days(Seconds step_time) const {
  if (!workload.tokens) return std::nullopt;
  return Seconds{*workload.tokens / speed(step_time)} / day;
}

void run_with_warnings(std::size_t count, int threads, Warnings& warnings,
                       const std::function<void(std::size_t, Warnings&)>& task) {
  std::vector<Warnings> each(count);
  run_in_parallel(count, threads, [&](std::size_t index) { task(index, each[index]); });
  for (const Warnings& own : each) {
    for (const std::string& message : own.messages()) warnings.add({}, message);
  }
}

void even_out_calibration(StudyRequest& request, Warnings& warnings) {
  if (!request.calibration) return;
  request.root = read_calibrated_scenario(request.root, *request.calibration, warnings).source;
  if (request.variations.empty()) return;
  for (MeasuredJob& job : request.calibration->jobs) job.correction.clear();
}

Study study_workload(StudyRequest request, Warnings& warnings) {
  clear_benchmark(request, warnings);
  even_out_calibration(request, warnings);
  warn_about_flat_prices(request, warnings);
  return WorkloadStudy{std::move(request)}.run(warnings);
}

}  // namespace ringside
