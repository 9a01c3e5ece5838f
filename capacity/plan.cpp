#include "capacity/plan.hpp"

#include <algorithm>
#include <map>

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

double parameters_of(const Workload& workload) {
  if (const auto* served = std::get_if<Inference>(&workload.job)) return served->model.parameters();
  const auto* training = std::get_if<Training>(&workload.job);
  return training != nullptr ? training->model.parameters() : 0;
}

/// Costs compare only in one currency, over one time and with the same parts, and speeds only on one model.
void check_comparable(const Study& study) {
  const bool has_options = !study.variations.empty() && study.variations.front().key == option_key;
  const auto require = [](bool holds, const char* complaint) {
    if (!holds) throw InputError{{}, complaint};
  };
  std::map<Choices, const Design*> firsts;
  for (const Design& design : study.designs) {
    if (!design.forecast) continue;
    // Options are set against each other at the same values of all variations.
    const Design& first =
        *firsts
             .try_emplace(has_options ? Choices(design.choices.begin() + 1, design.choices.end()) : Choices{}, &design)
             .first->second;
    require(first.bill.lifetime == design.bill.lifetime, "the designs differ in operation.years; give all the same");
    if (!has_options || !first.forecast) continue;
    const Workload& workload = first.forecast->workload;
    require(workload.job.index() == design.forecast->workload.job.index() &&
                parameters_of(workload) == parameters_of(design.forecast->workload),
            "the options run different models, so their speeds do not compare; keep one [workload] for all");
    require(first.bill.cost().has_value() == design.bill.cost().has_value(),
            "only some options have a cost; give [prices] in all, or in none");
    require(first.bill.currency == design.bill.currency, "the options are priced in different currencies; use one");
    require((first.bill.electricity > Money{}) == (design.bill.electricity > Money{}),
            "only some options pay for electricity; give kwh_price in all, or in none");
  }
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
  check_comparable(plan.study);
  fit_goal(aim, plan.study, plan.goal);
  plan.advice = advise(plan.study, plan.goal);
  plan.focus = plan.advice.best ? plan.advice.best : most_efficient(plan.study);
  return plan;
}

}  // namespace ringside
