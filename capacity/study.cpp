#include "capacity/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "capacity/call_times.hpp"
#include "capacity/layouts.hpp"
#include "capacity/racks.hpp"
#include "core/parallel.hpp"
#include "model/calibration/use.hpp"

namespace ringside {
namespace {

bool shapes_cluster(const Variation& variation) {
  return !variation.is_under("workload") && !variation.is_under("prices") && !variation.is_under("operation");
}

/// These keys describe the measured step too. All others describe only the designs.
bool affects_anchor(const Variation& variation) {
  return variation.key == option_key || variation.is_under("workload.anchor") || variation.is_under("parameters") ||
         variation.is_under("gpus");
}

/// A workload makes its own calls, on all GPUs that no other job has.
ScenarioDescription workload_scenario(const StudyRequest& request, const DesignChoice& design, Warnings& warnings) {
  ScenarioDescription asked = request.scenario(design, warnings);
  JobDescription& job = asked.job;
  const auto drop = [&](Stated<int>& count) {
    if (count)
      warnings.add(count->origin.place, count->origin.name + " has no effect on a workload, which runs on all GPUs");
    count.reset();
  };
  if (asked.cluster->cluster().has_gpus()) drop(job.ranks_per_node);
  if (asked.other_jobs.empty()) drop(job.nodes);
  job = {.origin = job.origin,
         .back_to_back = job.back_to_back,
         .nodes = job.nodes,
         .ranks_per_node = job.ranks_per_node,
         .hosts = job.hosts,
         .placement = job.placement,
         .backend = job.backend,
         .nccl = job.nccl,
         .algorithm = job.algorithm,
         .protocol = job.protocol,
         .env = job.env};
  return asked;
}

void refuse_idle_variations(const StudyRequest& request) {
  std::vector<std::string> keys{"collectives", "sizes",        "datatype", "op",     "gpus_per_thread",
                                "group_size",  "group_stride", "library",  "experts"};
  const auto is_varied = [&](const std::string& key) {
    return std::ranges::any_of(request.variations, [&](const Variation& each) { return each.is_under("job." + key); });
  };
  if (is_varied("nodes") || is_varied("ranks_per_node")) {
    Warnings ignored;
    const ScenarioDescription first = request.scenario({Choices(request.variations.size())}, ignored);
    if (first.cluster->cluster().has_gpus()) keys.emplace_back("ranks_per_node");
    if (first.other_jobs.empty()) keys.emplace_back("nodes");
  }
  if (const auto idle = std::ranges::find_if(keys, is_varied); idle != keys.end()) {
    throw InputError{{"--vary job." + *idle},
                     "has no effect on a workload, which runs on all GPUs; vary a key of cluster or workload"};
  }
}

/// The step time and its 90% range. The anchor is refitted at each end, so errors that both share cancel.
void add_range(const AnchoredStep* anchor, double compute_error, Forecast& forecast) {
  const auto under = [&](Seconds CallTime::* estimate) {
    const StepFactors factors{.estimate = estimate};
    return time_step(forecast.plan, anchor != nullptr ? anchor->fitted(factors) : factors);
  };
  forecast.step = under(&CallTime::time);
  if (!forecast.has_step_time()) return;
  forecast.efficiency = forecast.step.compute_share() / (anchor != nullptr ? anchor->compute_share() : 1);
  const Seconds time = forecast.step.total();
  const auto [least, most] = std::minmax({under(&CallTime::low).total(), time, under(&CallTime::high).total()});
  forecast.low = time / std::exp(std::hypot(std::log(time / least), compute_error));
  forecast.high = time * std::exp(std::hypot(std::log(most / time), compute_error));
}

/// Runs a task, and returns what made it fail.
std::optional<DesignFailure> attempt(const std::function<void()>& task) {
  try {
    task();
  } catch (const Infeasible& error) {
    return DesignFailure{error.what(), error.place(), true};
  } catch (const InputError& error) {
    return DesignFailure{error.what(), error.place()};
  }
  return std::nullopt;
}

void warn_about_dispatcher(const Forecast& forecast, Warnings& warnings) {
  const auto* training = std::get_if<Training>(&forecast.workload.job);
  const auto* served = std::get_if<Inference>(&forecast.workload.job);
  const bool asks_for_trtllm = (training != nullptr && training->dispatcher == Dispatcher::trtllm) ||
                               (served != nullptr && served->dispatcher == Dispatcher::trtllm);
  if (asks_for_trtllm && std::ranges::count(forecast.plan.calls, KernelLibrary::deepep, &StepCall::library) > 0) {
    warnings.add(
        forecast.workload.place,
        "TensorRT-LLM's all-to-all needs NVLink between all experts' GPUs, so DeepEP is timed where there is none");
  }
}

void refuse_varied_layout(const StudyRequest& request) {
  for (const Variation& variation : request.variations) {
    for (const char* key : {"tp", "pp", "vp", "cp", "ep", "micro_batch", "dp_mode", "expert_tp"}) {
      if (variation.key == std::string{"workload."} + key)
        throw InputError{{"--vary " + variation.key}, "is what --layout auto chooses; leave out one of them"};
    }
  }
}

class WorkloadStudy {
 public:
  explicit WorkloadStudy(StudyRequest request)
      : request_{std::move(request)},
        all_{combinations_of(request_.variations)},
        study_{.variations = request_.variations,
               .designs = std::vector<Design>(all_.size()),
               .searched_layouts = request_.searches_layouts,
               .request = request_},
        anchor_of_(all_.size()),
        failures_(all_.size()) {}

  [[nodiscard]] Study run(Warnings& warnings) && {
    model_anchors(warnings);
    settle_terms();
    // Prices and layouts then decide the size too.
    const auto sets = sets_agreeing_on(request_.variations, all_, [&](const Variation& variation) {
      return shapes_cluster(variation) || rounds_batch();
    });
    run_with_warnings(sets.size(), request_.threads, warnings, [&](std::size_t set, Warnings& own) {
      const auto failure = attempt([&] { study_cluster(sets[set], own); });
      if (!failure) return;
      for (const std::size_t index : sets[set]) failures_[index] = failure;
    });
    throw_if_bad_input(request_.variations, all_, failures_);
    for (std::size_t index = 0; index < all_.size(); ++index) {
      study_.designs[index].choices = all_[index];
      study_.designs[index].infeasible_reason = failures_[index].value_or(DesignFailure{}).message;
    }
    return std::move(study_);
  }

 private:
  [[nodiscard]] bool rounds_batch() const { return study_.equal && study_.equal->resource != Resource::gpus; }

  void settle_terms() {
    study_.equal = request_.equal;
    if (!study_.equal) return;
    if (std::ranges::count(request_.variations, nodes_key, &Variation::key) > 0)
      throw InputError{{"--equal"}, "sets the nodes of each design; remove it, or --vary cluster.nodes"};
    Warnings told_later;
    const auto amount_in = [&](const Choices& choices) {
      return amount_of(study_.equal->resource, request_.scenario({choices}, told_later).cluster->cluster(),
                       request_.source->prices({choices}));
    };
    if (!study_.equal->amount) study_.equal->amount = amount_in({});
    // An option without the figures is bad input, and no reason to choose another.
    for (const auto& set :
         sets_agreeing_on(request_.variations, all_, [](const Variation& each) { return each.key == option_key; }))
      std::ignore = amount_in(all_[set.front()]);
  }

  void model_anchors(Warnings& warnings) {
    auto sets = sets_agreeing_on(request_.variations, all_, affects_anchor);
    std::erase_if(sets,
                  [&](const auto& set) { return !request_.source->has_anchor({all_[set.front()], affects_anchor}); });
    study_.anchors.resize(sets.size());
    run_with_warnings(sets.size(), request_.threads, warnings, [&](std::size_t set, Warnings& own) {
      const DesignChoice measured{all_[sets[set].front()], affects_anchor, true};
      const Workload workload = request_.source->workload(measured, own);
      auto anchor = model_anchor(workload, workload_scenario(request_, measured, own), request_.calibration, own);
      if (!anchor) return;
      study_.anchors[set] = std::move(*anchor);
      for (const std::size_t index : sets[set]) anchor_of_[index] = set;
    });
  }

  /// Designs that differ only in workload and prices share the graph and the groups' models.
  void study_cluster(std::span<const std::size_t> indices, Warnings& warnings) {
    const DesignScenario built = scenario_of(study_, all_[indices.front()], warnings);
    const Scenario& scenario = built.scenario;
    for (const std::size_t index : indices) study_.designs[index].whole_domain = built.whole_domain;
    CallTimes times{scenario, request_.calibration};
    for (const std::size_t index : indices)
      failures_[index] = attempt([&] { study_design(index, scenario, times, warnings); });
  }

  void study_design(std::size_t index, const Scenario& scenario, CallTimes& times, Warnings& warnings) {
    Design& design = study_.designs[index];
    const Prices prices = request_.source->prices({all_[index]});
    design.bill = bill_of(scenario.cluster(), prices, warnings);
    Cluster& cluster = design.cluster.emplace(scenario.cluster());
    if (cluster.network) cluster.network->fabric = nullptr;

    Forecast forecast{.workload = request_.source->workload({all_[index]}, warnings), .anchor = anchor_of_[index]};
    forecast.workload.place = all_.size() == 1 ? forecast.workload.place : Place{};
    if (request_.searches_layouts) forecast.workload = with_best_layout(forecast.workload, scenario, times);
    if (auto* training = std::get_if<Training>(&forecast.workload.job); training != nullptr && rounds_batch())
      round_batch(*training, scenario.job.ranks());
    forecast.plan = plan_step(forecast.workload, scenario);
    times.fill_in(forecast.plan, warnings);
    if (all_.size() > 1) times.add_scattered(forecast.plan, warnings);
    if (const auto& checkpoints = prices.operation.checkpoints; checkpoints && !forecast.plan.serving)
      forecast.goodput = goodput_of(*checkpoints, scenario.job.nodes);
    if (std::isnan(forecast.goodput.share) || forecast.goodput.share < least_goodput) {
      throw Infeasible{{},
                       "failures come so often that the job would hardly advance; check node_mtbf and checkpoint_time"};
    }
    warn_about_dispatcher(forecast, warnings);
    warn_about_straddling(forecast.plan, scenario.cluster(), forecast.workload.place, warnings);
    const AnchoredStep* anchor = forecast.anchor ? &study_.anchors[*forecast.anchor] : nullptr;
    Extrapolation extrapolation = extrapolation_of(scenario, forecast.workload, forecast.plan, anchor);
    if (forecast.plan.serving) extrapolation = {};
    add_range(anchor, extrapolation.error, forecast);
    forecast.extrapolation = std::move(extrapolation.kinds);
    design.forecast = std::move(forecast);
  }

  StudyRequest request_;
  std::vector<Choices> all_;
  Study study_;
  std::vector<std::optional<std::size_t>> anchor_of_;
  std::vector<std::optional<DesignFailure>> failures_;
};

/// One price for what the sweep compares would make the better part look free.
void warn_about_flat_prices(const StudyRequest& request, Warnings& warnings) {
  for (const auto& [key, part_kind, example] : {std::tuple{"cluster.network.nic_rate", PartKind::nic, "400 Gb/s"},
                                                {"cluster.gpu", PartKind::gpu, "H100"},
                                                {"cluster.gpu", PartKind::node, "H100"}}) {
    if (std::ranges::count(request.variations, key, &Variation::key) == 0) continue;
    const std::optional<ByHardware<Money>> price = request.source->prices({}).parts[part_kind];
    if (!price || !price->flat) continue;
    warnings.add(price->origin.place,
                 fmt::format(R"({} is the same for every {}; give one for each, as in {} = {{ "{}" = {} }})",
                             price->origin.name, key, part_kind_names[part_kind], example, price->flat->value()));
  }
  if (std::ranges::count(request.variations, gpu_key, &Variation::key) == 0) return;
  if (const auto power = request.source->prices({}).operation.node_power; power && power->flat) {
    warnings.add(power->origin.place,
                 R"(node_kw is the same for every GPU; give one for each, as in node_kw = { "H100" = 10 })");
  }
}

}  // namespace

std::optional<double> Forecast::days(Seconds step_time) const {
  if (!workload.tokens) return std::nullopt;
  return Seconds{*workload.tokens / useful_speed(step_time)} / full_day;
}

std::optional<Money> Design::cost_of_million_tokens(Seconds step_time) const {
  const std::optional<Money> cost = bill.cost();
  if (!cost || !bill.lifetime || !forecast || !forecast->plan.tokens) return std::nullopt;
  return *cost / (forecast->useful_speed(step_time) * bill.lifetime->value() / 1e6);
}

DesignScenario scenario_of(const Study& study, const Choices& choices, Warnings& warnings) {
  const StudyRequest& request = study.request;
  ScenarioDescription asked = workload_scenario(request, {choices, shapes_cluster}, warnings);
  if (const DesignChoice design{choices}; study.equal) {
    asked.cluster = resized(asked.cluster->description(), *study.equal, request.source->prices(design),
                            request.source->workload(design, warnings), request.searches_layouts, warnings);
  }
  const std::optional<int> whole_domain = spread_over_domains(asked, warnings);
  return {make_scenario(std::move(asked), warnings), whole_domain};
}

void run_with_warnings(std::size_t count, int threads, Warnings& warnings,
                       const std::function<void(std::size_t, Warnings&)>& task) {
  std::vector<Warnings> each(count);
  run_in_parallel(count, threads, [&](std::size_t index) { task(index, each[index]); });
  for (const Warnings& own : each) warnings.add(own);
}

ScenarioDescription StudyRequest::scenario(const DesignChoice& design, Warnings& warnings) const {
  ScenarioDescription asked = source->scenario(design, warnings);
  if (calibration) adopt_software(software, {calibration->file}, asked.job, warnings);
  return asked;
}

void make_designs_comparable(StudyRequest& request, ScenarioDescription as_written, Warnings& warnings) {
  if (!request.calibration) return;
  request.software = software_for(as_written, *request.calibration);
  // For its warnings.
  std::ignore = make_scenario(std::move(as_written), request.calibration, warnings);
  if (request.variations.empty()) return;
  for (MeasuredJob& job : request.calibration->jobs) job.correction.clear();
}

Study study_workload(StudyRequest request, Warnings& warnings) {
  refuse_idle_variations(request);
  if (request.searches_layouts) refuse_varied_layout(request);
  if (request.calibration) make_designs_comparable(request, workload_scenario(request, {}, warnings), warnings);
  warn_about_flat_prices(request, warnings);
  return WorkloadStudy{std::move(request)}.run(warnings);
}

}  // namespace ringside
