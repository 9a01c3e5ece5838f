#include "capacity/plan.hpp"

#include <algorithm>

namespace ringside {
namespace {

/// Refuses a goal that the scenario gives no means to judge, and chooses the aim where none is named.
void fit_goal(std::optional<Aim> aim, const Study& study, Goal& goal) {
  const bool has_forecast =
      std::ranges::any_of(study.designs, [](const Design& design) { return design.forecast.has_value(); });
  const bool priced =
      std::ranges::any_of(study.designs, [](const Design& design) { return design.bill.cost().has_value(); });
  const bool timed = std::ranges::any_of(
      study.designs, [](const Design& design) { return design.forecast && design.forecast->workload.tokens; });
  if (aim) goal.aim = *aim;
  if (!aim && priced && !goal.most_cost) goal.aim = goal.most_days ? Aim::cheapest : Aim::value;
  if (!aim && !priced) goal.aim = goal.least_efficiency ? Aim::largest : Aim::lean;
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

}  // namespace

const Forecast& CapacityPlan::forecast(std::size_t index) const {
  const std::optional<Forecast>& found = design(index).forecast;
  if (!found) throw std::logic_error{"a design without a forecast is reported"};
  return *found;
}

std::vector<std::size_t> CapacityPlan::neighbours(std::size_t index, std::size_t variation) const {
  std::vector<std::size_t> found = neighbours_of(study, index, variation);
  std::erase_if(found, [&](std::size_t each) { return !design(each).forecast; });
  return found;
}

std::vector<std::size_t> CapacityPlan::sizes_of(std::size_t index) const {
  const auto nodes = std::ranges::find(study.variations, nodes_key, &Variation::key);
  if (nodes == study.variations.end()) return {index};
  std::vector<std::size_t> found = neighbours(index, nodes - study.variations.begin());
  std::ranges::sort(found, {}, [&](std::size_t each) { return forecast(each).plan.gpus; });
  return found;
}

CapacityPlan plan_capacity(StudyRequest request, Goal limits, std::optional<Aim> aim, Warnings& warnings) {
  CapacityPlan plan{study_workload(std::move(request), warnings), limits};
  fit_goal(aim, plan.study, plan.goal);
  plan.advice = advise(plan.study, plan.goal);
  plan.focus = plan.advice.best ? plan.advice.best : most_efficient(plan.study);
  return plan;
}

}  // namespace ringside
