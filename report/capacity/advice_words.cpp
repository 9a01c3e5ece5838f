// The conclusion of a plan, how the other designs compare with its choice, and what would reverse that.

#include <fmt/format.h>

#include <algorithm>

#include "capacity/plan_settings.hpp"
#include "core/percent.hpp"
#include "core/rounded.hpp"
#include "report/capacity/design_words.hpp"
#include "report/capacity/plan_report.hpp"

namespace ringside {
namespace {

/// A smaller difference rounds to 0.0%.
constexpr double least_difference = 0.0005;
constexpr std::size_t most_reversals_told = 3;

std::string conditions_of(const Goal& goal, const Bill& bill) {
  std::vector<std::string> conditions;
  if (goal.least_efficiency)
    conditions.push_back(fmt::format("is at least {:g}% efficient", 100 * *goal.least_efficiency));
  if (goal.most_days) conditions.push_back(fmt::format("trains within {:g} days", *goal.most_days));
  if (goal.most_cost) conditions.push_back("costs at most " + money(*goal.most_cost, bill));
  return fmt::format("{}", fmt::join(conditions, " and "));
}

std::string name_of(const CapacityPlan& plan, std::size_t index) {
  return design_name(plan.study.variations, plan.design(index).choices);
}

/// Only the choices in which it differs from the focus.
std::string change_to(const CapacityPlan& plan, std::size_t focus, std::size_t index) {
  std::vector<std::string> changes;
  const Choices& choices = plan.design(index).choices;
  for (std::size_t variation = 0; variation < choices.size(); ++variation) {
    if (choices[variation] != plan.design(focus).choices[variation])
      changes.push_back(choice_name(plan.study.variations, variation, choices[variation]));
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

double useful_speed_of(const Forecast& forecast) { return forecast.useful_speed(forecast.step.total()); }

std::string merit_of(const CapacityPlan& plan, std::size_t focus) {
  constexpr EnumArray<Aim, std::string_view, aim_names.words.size()> aims{
      {"the fastest", "the cheapest", "the largest", "the most speed for the money", "the fastest"}};
  for (std::size_t index = 0; index < plan.study.designs.size() && plan.goal.aim == Aim::lean; ++index) {
    if (plan.advice.meets_goal[index] &&
        useful_speed_of(plan.forecast(index)) > useful_speed_of(plan.forecast(focus)) * (1 + least_difference))
      return fmt::format("the least hardware within {:g}% of the fastest", 100 * lean_speed_margin);
  }
  return std::string{aims[plan.goal.aim]};
}

std::string single_conclusion(const CapacityPlan& plan, const std::string& conditions) {
  const Forecast& forecast = plan.forecast(0);
  std::string words = speed_words(forecast);
  if (!forecast.fits_memory()) return "This layout does not fit in the GPUs' memory. If it did: " + words;
  if (conditions.empty()) return words;
  return fmt::format("{} That {} the goal of a design that {}.", words, plan.advice.best ? "meets" : "misses",
                     conditions);
}

std::string effect_of(const CapacityPlan& plan, std::size_t focus, std::size_t index) {
  const Design& other = plan.design(index);
  if (!other.forecast) return "is infeasible";
  if (!other.forecast->fits_memory()) return "does not fit in memory";
  if (!other.forecast->has_step_time()) return "is not ranked, since no compute time is given for it";
  const double gain = useful_speed_of(*other.forecast) / useful_speed_of(plan.forecast(focus)) - 1;
  std::string words = std::abs(gain) < least_difference
                          ? "is as fast"
                          : fmt::format("is {} {}", percent(std::abs(gain)), gain > 0 ? "faster" : "slower");
  if (other.forecast->plan.gpus != plan.forecast(focus).plan.gpus)
    words += fmt::format(" on {} GPUs", grouped(other.forecast->plan.gpus));
  const Money cost = plan.design(focus).bill.cost().value_or(Money{});
  if (const auto other_cost = other.bill.cost(); other_cost && cost > Money{} && *other_cost != cost) {
    words += fmt::format(" and costs {} {}", percent(std::abs(*other_cost / cost - 1)),
                         *other_cost > cost ? "more" : "less");
  }
  return words + (plan.advice.best && !plan.advice.meets_goal[index] ? ", but misses the goal" : "");
}

}  // namespace

std::string speed_words(const Forecast& forecast) {
  if (forecast.plan.serving) return decode_words(forecast);
  const Seconds time = forecast.step.total();
  std::string words =
      fmt::format("A step on {} GPUs should take {} s, likely between {} and {}", grouped(forecast.plan.gpus),
                  rounded(time.value()), rounded(forecast.low.value()), rounded(forecast.high.value()));
  if (forecast.plan.tokens) words += fmt::format(": {} tokens a second", rounded(forecast.speed()));
  return words + ".";
}

std::string conclusion_of(const CapacityPlan& plan, std::size_t focus) {
  const Advice& advice = plan.advice;
  const std::string conditions = conditions_of(plan.goal, plan.design(focus).bill);
  if (plan.study.designs.size() == 1) return single_conclusion(plan, conditions);
  const std::string name = name_of(plan, focus);
  const std::string designs = grouped(static_cast<double>(plan.study.designs.size()));
  if (!advice.is_ranked) {
    return fmt::format(
        "These {} designs are not ranked: that takes the compute time of a decode step for each GPU, batch and "
        "layout. Their communication and memory are below.",
        designs);
  }
  if (!advice.best) {
    return fmt::format("No design fits in memory{}. The most efficient is {}.",
                       conditions.empty() ? "" : " and " + conditions, name);
  }
  const std::string merit = merit_of(plan, focus) + (conditions.empty() ? "" : " that " + conditions);
  if (!advice.tied.empty()) {
    std::vector names{name};
    for (const std::size_t index : advice.tied) names.push_back(name_of(plan, index));
    return fmt::format("A tie, since their ranges overlap: {}. The first is most likely {}.",
                       fmt::join(names, plan.study.variations.size() > 1 ? "; " : ", "), merit);
  }
  if (advice.has_trade_off) return fmt::format("Choose {}. Of {} designs it is {}.", name, designs, merit);
  return fmt::format(
      "No advice yet: of {} designs the fastest is {}, but nothing weighs that against its cost. "
      "Give {}, or a limit on efficiency, days or cost.",
      designs, name, plan.design(focus).bill.cost() ? "value as the goal" : "prices");
}

std::vector<Statement> comparisons_with(const CapacityPlan& plan, std::size_t focus) {
  const std::vector<Variation>& variations = plan.study.variations;
  std::vector<Statement> statements;
  for (std::size_t variation = 0; variation < variations.size() && plan.advice.is_ranked; ++variation) {
    if (variations[variation].key == nodes_key) continue;
    std::vector<std::string> effects;
    for (const std::size_t index : neighbours_of(plan.study, focus, variation)) {
      if (index == focus || effects.size() == most_designs_shown) continue;
      const std::string change = change_to(plan, focus, index);
      effects.push_back(fmt::format("{} {}.",
                                    variations[variation].key == option_key ? change : "With " + change + ", it",
                                    effect_of(plan, focus, index)));
    }
    if (effects.empty()) continue;
    statements.push_back({(plan.advice.is_clear() ? "Why " : "Beside ") +
                              choice_name(variations, variation, plan.design(focus).choices[variation]),
                          fmt::format("{}", fmt::join(effects, " "))});
  }
  return statements;
}

Statement reversals_statement(const CapacityPlan& plan, std::size_t focus) {
  std::vector<std::string> all;
  for (const auto& [assumption, factor, instead] : plan.advice.reversals) {
    if (all.size() == most_reversals_told) break;
    const std::string change = factor ? fmt::format("{} is {} {} than assumed", assumption,
                                                    percent(std::abs(*factor - 1)), *factor > 1 ? "higher" : "lower")
                                      : "the scheduler scatters the job over the fabric";
    all.push_back(
        fmt::format("If {}, {}.", change,
                    instead ? "choose " + change_to(plan, focus, *instead) + " instead" : "no design meets the goal"));
  }
  if (all.empty()) {
    all.push_back(
        fmt::format("No single assumption does, even if it is wrong by a factor of {:g}.", most_sensitivity_factor));
  }
  return {"What reverses this", all.front(), {all.begin() + 1, all.end()}};
}

}  // namespace ringside
