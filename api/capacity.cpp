// The command `capacity`.

#include <algorithm>
#include <filesystem>

#include "api/commands.hpp"
#include "config/designs.hpp"

namespace ringside {
namespace {

constexpr double largest_limit = 1e18;

Goal limits_of(const api::CapacityRequest& request) {
  Goal goal;
  if (request.min_efficiency) {
    goal.least_efficiency =
        checked_number(*request.min_efficiency, {{"--min-efficiency"}, "the percentage"}, 0, 100) / 100;
  }
  if (request.max_days)
    goal.most_days = checked_number(*request.max_days, {{"--max-days"}, "the days"}, 0, largest_limit);
  if (request.max_cost)
    goal.most_cost = Money{checked_number(*request.max_cost, {{"--max-cost"}, "the cost"}, 0, largest_limit)};
  return goal;
}

/// A user who tries another network or layout with --set would see the measured time again.
void warn_about_changed_anchor(std::span<const KeyOverride> overrides, const Setting& root, Warnings& warnings) {
  const Setting* workload = root.find("workload");
  const Setting* anchor = workload != nullptr ? workload->find("anchor") : nullptr;
  if (anchor == nullptr || anchor->place.line == 0) return;
  const auto is_about_anchor = [](const KeyOverride& each) { return each.key.starts_with("workload.anchor"); };
  if (std::ranges::any_of(overrides, is_about_anchor)) return;
  for (const auto& [key, value, place] : overrides) {
    const bool is_harmless =
        key == nodes_key || key == "workload.tokens" ||
        (key.ends_with("_batch") && key != "workload.micro_batch" && anchor->find("global_batch") != nullptr);
    if (!is_harmless && (key.starts_with("cluster.") || key.starts_with("workload.") || key.starts_with("job."))) {
      warnings.add(place,
                   "the anchor is taken to have been measured with this too; to ask what it would change, use --vary");
    }
  }
}

/// Each by the stem of its file, or by its path where two have the same.
std::vector<NamedScenario> load_options(const api::CapacityRequest& request) {
  std::vector files{request.scenario};
  files.insert(files.end(), request.other_scenarios.begin(), request.other_scenarios.end());
  const auto stem_of = [](const std::string& file) { return std::filesystem::path{file}.stem().string(); };
  std::vector<NamedScenario> options;
  for (const std::string& file : files) {
    if (std::ranges::count(files, file) > 1) throw InputError{{file}, "is named twice; name each option once"};
    options.push_back(
        {std::ranges::count(files, stem_of(file), stem_of) > 1 ? file : stem_of(file), load_settings({file})});
  }
  share_workload(options);
  for (NamedScenario& option : options)
    option.root = overridden(std::move(option.root), request.gpus, overrides_of(request.set));
  return options;
}

bool searches_layouts(const std::string& layout) {
  constexpr Names<bool, 2> layout_names{"layout", {"given", "auto"}};
  return !layout.empty() && layout_names.parse(layout, {"--layout"});
}

std::optional<SimulatedStep> simulate_focus(const CapacityPlan& plan, Context& context) {
  if (plan.focus && plan.forecast(*plan.focus).has_step_time()) {
    return simulate_step(plan.study, plan.design(*plan.focus).choices, plan.forecast(*plan.focus), context.progress(),
                         context.warnings);
  }
  context.warnings.add({"--engine flow"},
                       "nothing is simulated, since no design has a step time; inference needs "
                       "workload.inference.decode_compute for one");
  return std::nullopt;
}

}  // namespace

CapacityOutcome execute(const api::CapacityRequest& request, Context& context) {
  if (request.scenario.empty()) throw InputError{{}, "name a scenario, such as scenarios/llama3_70b_plan.toml"};
  const bool simulates = engine_of(request.engine) == EngineKind::flow;
  const std::vector<NamedScenario> options = load_options(request);
  const Setting& root = options.front().root;
  std::vector<Variation> variations;
  variations.reserve(request.vary.size());
  for (const auto& [key, values] : request.vary) variations.push_back({key, values});
  StudyRequest study = read_study(options, std::move(variations));
  if (!request.equal.empty()) study.equal = parse_equal_terms(request.equal);
  study.searches_layouts = searches_layouts(request.layout);
  study.threads = thread_count(request.threads);
  study.calibration = load_calibration(request.calibration);
  warn_about_changed_anchor(overrides_of(request.set), root, context.warnings);

  CapacityOutcome outcome{study.variations, request.calibration};
  if (std::ranges::any_of(options, [](const NamedScenario& each) { return each.root.find("workload") != nullptr; }) ||
      std::ranges::any_of(study.variations, [](const Variation& each) { return each.is_under("workload"); })) {
    const auto aim = request.goal.empty() ? std::nullopt : std::optional{aim_names.parse(request.goal, {"--goal"})};
    outcome.plan = plan_capacity(std::move(study), limits_of(request), aim, context.warnings);
    if (simulates) outcome.simulated = simulate_focus(*outcome.plan, context);
  } else if (!request.goal.empty() || request.min_efficiency || request.max_days || request.max_cost || study.equal ||
             study.searches_layouts || simulates) {
    throw InputError{
        root.place,
        R"(a goal, --equal, --layout and --engine flow need a job to judge by; add a [workload] table, such as model = "llama3-70b" with its layout)"};
  } else {
    if (const Setting* prices = root.find("prices"))
      context.warnings.add(prices->place, "prices have no effect without a [workload] to weigh them against");
    outcome.bandwidths = study_bandwidth(std::move(study), context.warnings);
  }
  return outcome;
}

}  // namespace ringside
