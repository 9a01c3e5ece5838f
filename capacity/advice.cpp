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
  /// With a factor on its compute time alone, and on that of the designs with its option and its GPU.
  std::optional<std::size_t> singled_out;
  double own_compute = 1;
};

/// The factors after fitting to an anchor, and the share of compute that counts as 100% efficiency.
struct AnchoredFactors {
  StepFactors step;
  double full_efficiency = 1;
};

bool has_other_gpu_or_option(const Study& study, const Design& one, const Design& other) {
  for (std::size_t index = 0; index < study.variations.size(); ++index) {
    const std::string& key = study.variations[index].key;
    if ((key == option_key || key == gpu_key) && one.choices[index] != other.choices[index]) return true;
  }
  return false;
}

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
std::optional<SpeedAndCost> score_of(const Study& study, const Design& design, const Goal& goal,
                                     const Perturbation& perturbation, std::span<const AnchoredFactors> anchored) {
  if (!design.forecast || !design.forecast->fits_memory() || !design.forecast->has_step_time()) return std::nullopt;
  const Forecast& forecast = *design.forecast;
  AnchoredFactors fitted = forecast.anchor ? anchored[*forecast.anchor] : AnchoredFactors{perturbation.step};
  if (perturbation.singled_out && !has_other_gpu_or_option(study, design, study.designs[*perturbation.singled_out]))
    fitted.step.compute *= perturbation.own_compute;
  const StepTime step = time_step(forecast.plan, fitted.step);
  const std::optional<Money> cost = cost_under(design.bill, perturbation);
  const double price = cost.value_or(Money{HUGE_VAL}).value();
  const bool needs_cost = goal.aim == Aim::cheapest || goal.aim == Aim::value;
  if (step.compute_share() / fitted.full_efficiency < goal.least_efficiency.value_or(0) || (needs_cost && !cost) ||
      forecast.days(step.total()).value_or(0) > goal.most_days.value_or(HUGE_VAL) ||
      price > goal.most_cost.value_or(Money{HUGE_VAL}).value())
    return std::nullopt;
  return SpeedAndCost{forecast.useful_speed(step.total()), price};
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
    const auto score = score_of(study, study.designs[index], goal, perturbation, anchored);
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
    if (cost && design.forecast && design.forecast->fits_memory() && design.forecast->has_step_time())
      priced.emplace_back(*cost, -design.forecast->useful_speed(design.forecast->step.total()), index);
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

std::vector<std::pair<std::string, Alter>> assumptions_of(const Study& study, std::size_t best) {
  const Design& chosen = study.designs[best];
  const Bill& bill = chosen.bill;
  std::vector<std::pair<std::string, Alter>> all;
  if (std::ranges::any_of(study.designs,
                          [&](const Design& each) { return has_other_gpu_or_option(study, each, chosen); })) {
    all.emplace_back("its own compute time",
                     [best](double factor) { return Perturbation{.singled_out = best, .own_compute = factor}; });
  }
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
  if (const auto instead = choose(study, goal, {{.estimate = &CallTime::scattered}}).best; instead != best)
    found.push_back({"placement", std::nullopt, instead});
  for (const auto& [name, alter] : assumptions_of(study, best)) {
    for (int attempt = 2; attempt < 2 * (sensitivity_steps + 1); ++attempt) {
      const int step = attempt % 2 == 0 ? attempt / 2 : -(attempt / 2);
      const double factor = std::pow(most_sensitivity_factor, 1.0 * step / sensitivity_steps);
      const std::optional<std::size_t> instead = choose(study, goal, alter(factor)).best;
      if (instead == best) continue;
      found.push_back({name, factor, instead});
      break;
    }
  }
  std::ranges::stable_sort(found, {}, [](const Reversal& each) { return std::abs(std::log(each.factor.value_or(1))); });
  return found;
}

/// The designs of one option and GPU share their errors, so the model tells them apart even where their ranges overlap.
/// Each other option stands with its best design.
std::vector<std::size_t> ties_with(const Study& study, const Goal& goal, const Advice& advice, std::size_t best) {
  if (goal.aim == Aim::cheapest || goal.aim == Aim::largest) return {};
  const auto merit = [&](std::size_t index, Seconds Forecast::* end = nullptr) {
    const Design& design = study.designs[index];
    if (!design.forecast) return 0.0;
    const double speed =
        design.forecast->useful_speed(end != nullptr ? (*design.forecast).*end : design.forecast->step.total());
    if (goal.aim != Aim::value) return speed;
    return speed / design.bill.cost().value_or(Money{HUGE_VAL}).value();
  };
  std::vector<std::size_t> close;
  for (std::size_t index = 0; index < study.designs.size(); ++index) {
    if (advice.meets_goal[index] && merit(index, &Forecast::low) >= merit(best, &Forecast::high))
      close.push_back(index);
  }
  std::ranges::stable_sort(close, std::greater{}, [&](std::size_t index) { return merit(index); });
  std::vector tied{best};
  for (const std::size_t index : close) {
    const auto differs = [&](std::size_t each) {
      return has_other_gpu_or_option(study, study.designs[each], study.designs[index]);
    };
    if (std::ranges::all_of(tied, differs)) tied.push_back(index);
  }
  return {tied.begin() + 1, tied.end()};
}

/// A design is more than the fastest if a limit ruled out another, or if another has hardware that it does without.
bool has_trade_off(const Study& study, const Goal& goal, const Advice& advice, std::size_t best) {
  if ((goal.aim != Aim::fastest && goal.aim != Aim::lean) || (study.equal && study.equal->resource != Resource::gpus))
    return true;
  const Design& chosen = study.designs[best];
  const auto hardware = [](const Design& design) {
    const Ranking rank = rank_of(design, Aim::lean, {1}, 1);
    return std::pair{rank[0], rank[1]};
  };
  bool beats_other_hardware = false;
  for (std::size_t index = 0; index < study.designs.size(); ++index) {
    const Design& design = study.designs[index];
    if (!design.forecast || !design.forecast->fits_memory() || !design.forecast->has_step_time()) continue;
    const bool is_other_product =
        design.cluster && chosen.cluster && design.cluster->host.name != chosen.cluster->host.name;
    if (!advice.meets_goal[index] || (!is_other_product && hardware(design) > hardware(chosen))) return true;
    beats_other_hardware = beats_other_hardware || is_other_product || hardware(design) < hardware(chosen);
  }
  return !beats_other_hardware;
}

}  // namespace

Advice advise(const Study& study, const Goal& goal) {
  Advice advice = choose(study, goal, {});
  advice.on_pareto_front = pareto_front(study);
  const auto with_time = [&](bool has_it) {
    return std::ranges::count_if(
        study.designs, [&](const Design& each) { return each.forecast && each.forecast->has_step_time() == has_it; });
  };
  advice.is_ranked = with_time(false) == 0 || with_time(true) > 1;
  if (!advice.is_ranked) advice.best.reset();
  if (const std::optional<std::size_t> best = advice.best) {
    advice.reversals = reversals_of(study, goal, *best);
    advice.tied = ties_with(study, goal, advice, *best);
    advice.has_trade_off = has_trade_off(study, goal, advice, *best);
  }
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
