#include "capacity/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "capacity/plan_settings.hpp"

namespace ringside {
namespace {

/// The study's assumptions, with at most one of them changed.
struct Perturbation {
  StepFactors step;
  PartKind part_kind = PartKind::gpu;
  double price = 1;  ///< a factor on the price of that part
};

/// The factors after fitting to an anchor, and the share of compute that counts as 100% efficiency.
struct AnchoredFactors {
  StepFactors step;
  double full_efficiency = 1;
};

std::optional<Money> cost_under(const Bill& bill, const Perturbation& perturbation) {
  const std::optional<Money> cost = bill.cost();
  if (!cost) return std::nullopt;
  const Money part =
      bill.prices[perturbation.part_kind].value_or(Money{}) * static_cast<double>(bill.counts[perturbation.part_kind]);
  return *cost + part * (perturbation.price - 1);
}

struct SpeedAndCost {
  double speed = 0;
  double price = HUGE_VAL;
};

/// Nothing for a design that misses the goal.
std::optional<SpeedAndCost> score_of(const Design& design, const Goal& goal, const Perturbation& perturbation,
                                     std::span<const AnchoredFactors> anchored) {
  if (!design.forecast || !design.forecast->fits_memory()) return std::nullopt;
  const Forecast& forecast = *design.forecast;
  const AnchoredFactors fitted = forecast.anchor ? anchored[*forecast.anchor] : AnchoredFactors{perturbation.step};
  const StepTime step = time_step(forecast.plan, fitted.step);
  const std::optional<Money> cost = cost_under(design.bill, perturbation);
  const double price = cost.value_or(Money{HUGE_VAL}).value();
  const bool needs_cost = goal.aim == Aim::cheapest || goal.aim == Aim::value;
  if (step.compute_share() / fitted.full_efficiency < goal.least_efficiency.value_or(0) || (needs_cost && !cost) ||
      forecast.days(step.total()).value_or(0) > goal.most_days.value_or(HUGE_VAL) ||
      price > goal.most_cost.value_or(Money{HUGE_VAL}).value())
    return std::nullopt;
  return SpeedAndCost{forecast.speed(step.total()), price};
}

/// Less is better.
using Ranking = std::array<double, 5>;

Ranking rank_of(const Design& design, Aim aim, SpeedAndCost score, double best_speed) {
  const auto [speed, price] = score;
  const auto count = [&](PartKind part_kind) { return static_cast<double>(design.bill.counts[part_kind]); };
  const double slowness = -std::round(speed_tie_resolution * std::log(speed));
  const double cables = count(PartKind::cable);
  switch (aim) {
    case Aim::cheapest: return {price, slowness, cables};
    case Aim::largest: return {design.forecast ? -1.0 * design.forecast->plan.gpus : 0, price, slowness, cables};
    case Aim::value: return {price / speed, slowness, cables};
    case Aim::lean: {
      const Bandwidth nic_rate =
          design.cluster && design.cluster->network ? design.cluster->network->nic_rate : Bandwidth{};
      if (speed < best_speed * (1 - lean_speed_margin)) return {HUGE_VAL};
      return {count(PartKind::gpu), cables * nic_rate.value(), cables, count(PartKind::network_switch), slowness};
    }
    default: return {slowness, price, cables};
  }
}

Advice choose(const Study& study, const Goal& goal, const Perturbation& perturbation) {
  std::vector<AnchoredFactors> anchored;
  anchored.reserve(study.anchors.size());
  for (const AnchoredStep& anchor : study.anchors)
    anchored.push_back({anchor.fitted(perturbation.step), anchor.compute_share(perturbation.step)});
  Advice advice;
  std::vector<std::pair<std::size_t, SpeedAndCost>> meeting;
  double best_speed = 0;
  for (std::size_t index = 0; index < study.designs.size(); ++index) {
    const auto score = score_of(study.designs[index], goal, perturbation, anchored);
    advice.meets_goal.push_back(score.has_value());
    if (!score) continue;
    meeting.emplace_back(index, *score);
    best_speed = std::max(best_speed, score->speed);
  }
  const auto best = std::ranges::min_element(meeting, {}, [&](const auto& entry) {
    return rank_of(study.designs[entry.first], goal.aim, entry.second, best_speed);
  });
  if (best != meeting.end()) advice.best = best->first;
  return advice;
}

std::vector<bool> pareto_front(const Study& study) {
  std::vector<std::tuple<Money, double, std::size_t>> priced;
  for (std::size_t index = 0; index < study.designs.size(); ++index) {
    const Design& design = study.designs[index];
    const std::optional<Money> cost = design.bill.cost();
    if (cost && design.forecast && design.forecast->fits_memory())
      priced.emplace_back(*cost, -design.forecast->speed(), index);
  }
  std::ranges::sort(priced);
  std::vector<bool> front(study.designs.size());
  std::pair<Money, double> last;
  for (const auto& [cost, slowness, index] : priced) {
    front[index] = slowness < last.second || std::pair{cost, slowness} == last;
    if (front[index]) last = {cost, slowness};
  }
  return front;
}

using Alter = std::function<Perturbation(double)>;

std::vector<std::pair<std::string, Alter>> assumptions_of(const Bill& bill) {
  std::vector<std::pair<std::string, Alter>> all;
  for (const auto& [name, member] : {std::pair{"the time of the collectives", &StepFactors::communication},
                                     {"the compute time", &StepFactors::compute},
                                     {"what compute loses to overlapped traffic", &StepFactors::interference},
                                     {"the wait for slow GPUs", &StepFactors::straggling}}) {
    all.emplace_back(name, [altered = member](double factor) {
      Perturbation perturbation;
      perturbation.step.*altered = factor;
      return perturbation;
    });
  }
  constexpr PerPartKind<std::string_view> nouns{{"GPU", "node", "NIC", "switch", "cable"}};
  for (const PartKind part_kind : part_kind_names.values()) {
    if (!bill.prices[part_kind]) continue;
    all.emplace_back(fmt::format("the price of a {}", nouns[part_kind]),
                     [part_kind](double factor) { return Perturbation{{}, part_kind, factor}; });
  }
  return all;
}

std::vector<Reversal> reversals_of(const Study& study, const Goal& goal, std::size_t best) {
  std::vector<Reversal> found;
  for (const auto& [name, alter] : assumptions_of(study.designs[best].bill)) {
    for (int attempt = 2; attempt < 2 * (sensitivity_steps + 1); ++attempt) {
      const int step = attempt % 2 == 0 ? attempt / 2 : -(attempt / 2);
      const double factor = std::pow(most_sensitivity_factor, 1.0 * step / sensitivity_steps);
      const std::optional<std::size_t> instead = choose(study, goal, alter(factor)).best;
      if (instead == best) continue;
      found.push_back({name, factor, instead});
      break;
    }
  }
  std::ranges::stable_sort(found, {}, [](const Reversal& each) { return std::abs(std::log(each.factor)); });
  return found;
}

}  // namespace

Advice advise(const Study& study, const Goal& goal) {
  Advice advice = choose(study, goal, {});
  advice.on_pareto_front = pareto_front(study);
  if (advice.best) advice.reversals = reversals_of(study, goal, *advice.best);
  return advice;
}

std::vector<std::size_t> neighbours_of(const Study& study, std::size_t design, std::size_t variation) {
  std::size_t stride = 1;
  for (const Variation& later : std::span{study.variations}.subspan(variation + 1)) stride *= later.values.size();
  std::vector<std::size_t> indices(study.variations[variation].values.size());
  const std::size_t first = design - study.designs[design].choices[variation] * stride;
  for (std::size_t choice = 0; choice < indices.size(); ++choice) indices[choice] = first + choice * stride;
  return indices;
}

}  // namespace ringside
