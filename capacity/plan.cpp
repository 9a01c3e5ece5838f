#include "capacity/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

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
  // At equal terms, what is equal is no reason to prefer the smaller.
  if (!aim && study.equal && study.equal->resource != Resource::gpus) aim = goal.aim;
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

/// Costs compare only in one currency, and speeds only on one model.
void check_comparable(const Study& study, Warnings& warnings) {
  if (study.variations.empty() || study.variations.front().key != option_key) return;
  std::set<std::string> currencies;
  std::set<std::pair<std::size_t, double>> models;
  std::set<std::pair<bool, bool>> costs;
  for (const Design& design : study.designs) {
    if (!design.bill.currency.empty()) currencies.insert(design.bill.currency);
    if (!design.forecast) continue;
    costs.emplace(design.bill.cost().has_value(), design.bill.electricity > Money{});
    const auto& job = design.forecast->workload.job;
    const auto* training = std::get_if<Training>(&job);
    const auto* served = std::get_if<Inference>(&job);
    models.emplace(job.index(), training != nullptr ? training->model.parameters()
                                : served != nullptr ? served->model.parameters()
                                                    : 0);
  }
  if (currencies.size() > 1)
    throw InputError{{}, fmt::format("the options are priced in {}; use one currency", fmt::join(currencies, " and "))};
  const bool is_varied =
      std::ranges::any_of(study.variations, [](const Variation& each) { return each.is_under("workload"); });
  if (models.size() > 1 && !is_varied)
    warnings.add({}, "the options run different models, so their speeds do not compare; keep one [workload] for all");
  if (costs.size() > 1)
    warnings.add(
        {}, "only some options have prices or a cost of electricity; give all the same [prices] and [operation] keys");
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
  check_comparable(plan.study, warnings);
  fit_goal(aim, plan.study, plan.goal);
  plan.advice = advise(plan.study, plan.goal);
  plan.focus = plan.advice.best ? plan.advice.best : most_efficient(plan.study);
  return plan;
}

}  // namespace ringside
