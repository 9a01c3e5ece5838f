#include <fmt/core.h>

#include <algorithm>

#include "cli/capacity/bandwidth_report.hpp"
#include "cli/capacity/plan_report.hpp"
#include "cli/commands.hpp"
#include "cli/overrides.hpp"
#include "core/lone_setting.hpp"
#include "core/parallel.hpp"
#include "model/calibration/file.hpp"

namespace ringside {
namespace {

constexpr double largest_limit = 1e18;

Goal limits_of(const CapacityArguments& given) {
  Goal goal;
  if (!given.least_efficiency.empty()) {
    const Setting setting = lone_setting("the percentage", given.least_efficiency, {"--min-efficiency"});
    const double share = read_percentage(setting, 0, 100);
    if (share <= 0.01 && !given.least_efficiency.ends_with('%'))
      setting.refuse("is in percent; write 90 or 90%, and not 0.9");
    goal.least_efficiency = share;
  }
  if (!given.most_days.empty())
    goal.most_days = lone_setting("the days", given.most_days, {"--max-days"}).real(0, largest_limit);
  if (!given.most_cost.empty())
    goal.most_cost = Money{lone_setting("the cost", given.most_cost, {"--max-cost"}).real(0, largest_limit)};
  if (!given.goal.empty()) goal.aim = aim_names.parse(given.goal, {"--goal"});
  return goal;
}

/// Refuses a goal that the scenario gives no means to judge, and chooses the aim where none is named.
void fit_goal(const CapacityArguments& given, const Study& study, Goal& goal) {
  const bool has_forecast =
      std::ranges::any_of(study.designs, [](const Design& design) { return design.forecast.has_value(); });
  const bool priced =
      std::ranges::any_of(study.designs, [](const Design& design) { return design.bill.cost().has_value(); });
  const bool timed = std::ranges::any_of(
      study.designs, [](const Design& design) { return design.forecast && design.forecast->workload.tokens; });
  if (given.goal.empty() && priced && !goal.most_cost) goal.aim = goal.most_days ? Aim::cheapest : Aim::value;
  if (given.goal.empty() && !priced) goal.aim = goal.least_efficiency ? Aim::largest : Aim::lean;
  if (!priced && has_forecast && (goal.most_cost || goal.aim == Aim::cheapest || goal.aim == Aim::value)) {
    throw InputError{{goal.most_cost ? "--max-cost" : "--goal"},
                     "needs your prices; add a [prices] table with node, nic, switch and cable"};
  }
  if (!timed && has_forecast && goal.most_days)
    throw InputError{{"--max-days"}, R"(needs the tokens to train on; add tokens = "15T" to [workload])"};
}

std::optional<std::size_t> most_efficient(const Study& study) {
  const auto best = std::ranges::max_element(study.designs, {}, [](const Design& design) {
    return design.forecast ? std::pair{design.forecast->fits_memory(), design.forecast->efficiency}
                           : std::pair{false, -1.0};
  });
  return best->forecast ? std::optional<std::size_t>{best - study.designs.begin()} : std::nullopt;
}

Document plan_report(StudyRequest request, const CapacityArguments& given, Warnings& warnings) {
  CapacityPlan plan{.goal = limits_of(given)};
  plan.study = study_workload(std::move(request), warnings);
  fit_goal(given, plan.study, plan.goal);
  plan.advice = advise(plan.study, plan.goal);
  plan.focus = plan.advice.best ? plan.advice.best : most_efficient(plan.study);
  Document document{
      .facts = {{"goal", std::string{aim_names[plan.goal.aim]}},
                {"advised_design", plan.advice.best ? Cell{static_cast<std::int64_t>(*plan.advice.best + 1)} : Cell{}},
                {"anchored", !plan.study.anchors.empty()},
                {"currency", unless_empty(plan.design(plan.focus.value_or(0)).bill.currency)}},
      .tables = plan_tables(plan),
      .page = std::make_shared<Page>(plan_words(plan))};
  document.page->galleries = plan_galleries(plan);
  return document;
}

Document sweep_report(const StudyRequest& request, const CapacityArguments& given, Warnings& warnings) {
  if (!(given.goal + given.least_efficiency + given.most_days + given.most_cost).empty()) {
    throw InputError{
        request.root.place,
        R"(a goal needs a job to judge by; add a [workload] table, such as model = "llama3-70b" with its layout)"};
  }
  return bandwidth_report(request.variations, study_bandwidth(request, warnings));
}

/// A user who tries another network or layout with --set would see the measured time again.
void warn_about_changed_anchor(const Arguments& arguments, const Setting& root, Warnings& warnings) {
  const Setting* workload = root.find("workload");
  const Setting* anchor = workload != nullptr ? workload->find("anchor") : nullptr;
  if (anchor == nullptr || anchor->place.line == 0) return;
  const auto is_about_anchor = [](const Override& each) { return each.key.starts_with("workload.anchor"); };
  if (std::ranges::any_of(arguments.overrides, is_about_anchor)) return;
  for (const auto& [key, value, spelling] : arguments.overrides) {
    const bool is_harmless =
        key == nodes_key || key == "workload.tokens" ||
        (key.ends_with("_batch") && key != "workload.micro_batch" && anchor->find("global_batch") != nullptr);
    if (!is_harmless && (key.starts_with("cluster.") || key.starts_with("workload.") || key.starts_with("job."))) {
      warnings.add({spelling},
                   "the anchor is taken to have been measured with this too; to ask what it would change, use --vary");
    }
  }
}

/// Text and JSON say what the page says.
void add_words(Document& document) {
  const Page& page = *document.page;
  document.heading = {"Ringside capacity: a prediction, not a measurement"};
  document.heading.insert(document.heading.end(), page.conditions.begin(), page.conditions.end());
  document.heading.insert(document.heading.end(), {"", page.conclusion, ""});
  std::vector<std::string> statements;
  for (const auto& [lead, text, details] : page.statements) {
    statements.push_back(fmt::format("{}: {}", lead, text));
    for (const std::string& detail : details) statements.push_back("  " + detail);
  }
  document.heading.insert(document.heading.end(), statements.begin(), statements.end());
  document.facts.insert(document.facts.begin(),
                        {{"kind", "capacity"}, {"conclusion", page.conclusion}, {"statements", statements}});
}

}  // namespace

Document capacity(const Arguments& arguments, Warnings& warnings) {
  if (arguments.scenario.empty()) throw InputError{{}, "name a scenario, such as scenarios/llama3_70b_plan.toml"};
  StudyRequest request{.root = load_settings(arguments),
                       .variations = parse_variations(arguments.capacity.variations),
                       .threads = arguments.engine.threads.value_or(usable_cores())};
  if (!arguments.calibration.empty()) request.calibration = read_calibration(arguments.calibration);
  warn_about_changed_anchor(arguments, request.root, warnings);
  const bool has_workload =
      request.root.find("workload") != nullptr ||
      std::ranges::any_of(request.variations, [](const Variation& each) { return each.is_under("workload"); });
  Document document = has_workload ? plan_report(std::move(request), arguments.capacity, warnings)
                                   : sweep_report(request, arguments.capacity, warnings);
  if (!arguments.calibration.empty())
    document.page->conditions.push_back("Collectives are timed with the calibration " + arguments.calibration);
  document.facts.emplace_back("calibration", unless_empty(arguments.calibration));
  add_words(document);
  return document;
}

}  // namespace ringside
