// The command `capacity`.

#include <algorithm>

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

}  // namespace

CapacityOutcome execute(const api::CapacityRequest& request, Context& context) {
  if (request.scenario.empty()) throw InputError{{}, "name a scenario, such as scenarios/llama3_70b_plan.toml"};
  const Setting root = load_settings(request);
  std::vector<Variation> variations;
  variations.reserve(request.vary.size());
  for (const auto& [key, values] : request.vary) variations.push_back({key, values});
  StudyRequest study = read_study(root, std::move(variations));
  study.threads = thread_count(request.threads);
  study.calibration = load_calibration(request.calibration);
  warn_about_changed_anchor(overrides_of(request.set), root, context.warnings);

  CapacityOutcome outcome{study.variations, request.calibration};
  if (root.find("workload") != nullptr ||
      std::ranges::any_of(study.variations, [](const Variation& each) { return each.is_under("workload"); })) {
    const auto aim = request.goal.empty() ? std::nullopt : std::optional{aim_names.parse(request.goal, {"--goal"})};
    outcome.plan = plan_capacity(std::move(study), limits_of(request), aim, context.warnings);
  } else if (!request.goal.empty() || request.min_efficiency || request.max_days || request.max_cost) {
    throw InputError{
        root.place,
        R"(a goal needs a job to judge by; add a [workload] table, such as model = "llama3-70b" with its layout)"};
  } else {
    outcome.bandwidths = study_bandwidth(std::move(study), context.warnings);
  }
  return outcome;
}

}  // namespace ringside
