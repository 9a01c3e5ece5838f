#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "capacity/plan_settings.hpp"
#include "core/percent.hpp"
#include "core/rounded.hpp"
#include "report/capacity/design_words.hpp"
#include "report/capacity/plan_report.hpp"
#include "report/heading.hpp"

namespace ringside {
namespace {

/// What "scales" means where the user names no efficiency.
constexpr double usual_least_efficiency = 0.9;
/// A smaller difference rounds to 0.0%.
constexpr double least_difference = 0.0005;
constexpr std::size_t most_reversals_told = 3;

std::string money(Money amount, const Bill& bill) {
  return rounded(amount.value()) + (bill.currency.empty() ? "" : " " + bill.currency);
}

std::string conditions_of(const Goal& goal, const Bill& bill) {
  std::vector<std::string> conditions;
  if (goal.least_efficiency)
    conditions.push_back(fmt::format("is at least {:g}% efficient", 100 * *goal.least_efficiency));
  if (goal.most_days) conditions.push_back(fmt::format("trains within {:g} days", *goal.most_days));
  if (goal.most_cost) conditions.push_back("costs at most " + money(*goal.most_cost, bill));
  return fmt::format("{}", fmt::join(conditions, " and "));
}

std::string speed_words(const Forecast& forecast) {
  const Seconds time = forecast.step.total();
  std::string words =
      fmt::format("A step on {} GPUs should take {} s, likely between {} and {}", grouped(forecast.plan.gpus),
                  rounded(time.value()), rounded(forecast.low.value()), rounded(forecast.high.value()));
  if (forecast.plan.tokens) words += fmt::format(": {} tokens a second", rounded(forecast.speed()));
  return words + ".";
}

class PlanWriter {
 public:
  PlanWriter(const CapacityPlan& plan, std::size_t focus, Page& page)
      : plan_{plan},
        study_{plan.study},
        focus_{focus},
        design_{plan.design(focus)},
        forecast_{plan.forecast(focus)},
        page_{page} {}

  void write() {
    conclude();
    tell_time();
    tell_losses();
    tell_memory();
    tell_cost();
    for (std::size_t variation = 0; variation < study_.variations.size(); ++variation) {
      if (study_.variations[variation].key == nodes_key) {
        tell_scaling();
      } else {
        tell_choice(variation);
      }
    }
    if (plan_.advice.best && study_.designs.size() > 1) tell_reversals();
    tell_basis();
    if (design_.cluster) page_.conditions.push_back(cluster_line(*design_.cluster));
  }

 private:
  void tell(std::string lead, std::string text, std::vector<std::string> details = {}) {
    page_.statements.push_back({std::move(lead), std::move(text), std::move(details)});
  }

  [[nodiscard]] std::string name_of(std::size_t index) const {
    return design_name(study_.variations, plan_.design(index).choices);
  }

  /// Only the choices in which it differs from the focus.
  [[nodiscard]] std::string change_to(std::size_t index) const {
    std::vector<std::string> changes;
    const Choices& choices = plan_.design(index).choices;
    for (std::size_t variation = 0; variation < choices.size(); ++variation) {
      if (choices[variation] != design_.choices[variation])
        changes.push_back(choice_name(study_.variations, variation, choices[variation]));
    }
    return fmt::format("{}", fmt::join(changes, ", "));
  }

  [[nodiscard]] std::string merit() const {
    constexpr EnumArray<Aim, std::string_view, aim_names.words.size()> aims{
        {"the fastest", "the cheapest", "the largest", "the most speed for the money", "the fastest"}};
    for (std::size_t index = 0; index < study_.designs.size() && plan_.goal.aim == Aim::lean; ++index) {
      if (plan_.advice.meets_goal[index] && plan_.forecast(index).speed() > forecast_.speed() * (1 + least_difference))
        return fmt::format("the least hardware within {:g}% of the fastest", 100 * lean_speed_margin);
    }
    return std::string{aims[plan_.goal.aim]};
  }

  void conclude() {
    const std::string conditions = conditions_of(plan_.goal, design_.bill);
    if (!plan_.advice.best) page_.tone = Page::Tone::doubtful;
    if (study_.designs.size() == 1) {
      page_.conclusion = speed_words(forecast_);
      if (!forecast_.fits_memory()) {
        page_.conclusion = "This layout does not fit in the GPUs' memory. If it did: " + page_.conclusion;
      } else if (!conditions.empty()) {
        page_.conclusion +=
            fmt::format(" That {} the goal of a design that {}.", plan_.advice.best ? "meets" : "misses", conditions);
      }
      return;
    }
    if (plan_.advice.best) {
      page_.conclusion = fmt::format("Choose {}. Of {} designs it is {}{}.", name_of(focus_),
                                     grouped(static_cast<double>(study_.designs.size())), merit(),
                                     conditions.empty() ? "" : " that " + conditions);
    } else {
      page_.conclusion = fmt::format("No design fits in memory{}. The most efficient is {}.",
                                     conditions.empty() ? "" : " and " + conditions, name_of(focus_));
    }
    tell("Speed", speed_words(forecast_));
  }

  void tell_time() {
    const auto days = [&](Seconds step) { return rounded(forecast_.days(step).value_or(0)); };
    if (const auto tokens = forecast_.workload.tokens) {
      tell("Training time",
           fmt::format("{} tokens take {} days, likely between {} and {}, without failures or checkpoints.",
                       rounded(*tokens), days(forecast_.step.total()), days(forecast_.low), days(forecast_.high)));
    }
  }

  void tell_losses() {
    const StepTime& step = forecast_.step;
    const std::string_view bottleneck = step.bottleneck();
    std::string text = fmt::format("GPUs wait for {} of each step; exposed communication is {} of the step. ",
                                   percent(1 - step.compute_share()), percent(step.communication() / step.total()));
    if (forecast_.anchor)
      text += fmt::format("Each runs at {} of its speed in the measured step. ", percent(forecast_.efficiency));
    tell("Efficiency",
         text + (bottleneck == "compute" ? "Compute is the bottleneck."
                                         : fmt::format("The largest loss is {}.", loss_name(bottleneck))));
  }

  void tell_memory() {
    const std::optional<MemoryFootprint>& memory = forecast_.plan.memory;
    if (!memory || memory->fits()) return;
    const Bytes state = memory->total() - memory->activations;
    tell("Memory", fmt::format("A GPU would need {} GiB and has {} GiB available. {}",
                               rounded(memory->total() / gibibytes(1)), rounded(memory->available / gibibytes(1)),
                               state > memory->activations
                                   ? "Most is weights and their state: raise tp or pp, or shard them with dp_mode."
                                   : "Most is activations: lower micro_batch, raise tp or cp, or recompute them."));
  }

  void tell_cost() {
    const Bill& bill = design_.bill;
    const auto count = [&](PartKind part_kind) { return grouped(static_cast<double>(bill.counts[part_kind])); };
    std::string text =
        fmt::format("Nodes: {}; NICs: {}; switches of {} ports: {}; cables: {}.", count(PartKind::node),
                    count(PartKind::nic), bill.switch_ports, count(PartKind::network_switch), count(PartKind::cable));
    std::vector<std::string_view> priced;
    for (const PartKind part_kind : part_kind_names.values()) {
      if (bill.prices[part_kind]) priced.push_back(part_kind_names[part_kind]);
    }
    if (const auto cost = bill.cost()) {
      text = fmt::format("{}, at your prices for {}. {}", money(*cost, bill), fmt::join(priced, ", "), text);
    } else if (study_.designs.size() > 1) {
      text += " Give [prices] for costs and the Pareto front.";
    }
    tell(bill.cost() ? "Cost" : "Parts", text);
  }

  [[nodiscard]] std::string effect_of(std::size_t index) const {
    const Design& other = plan_.design(index);
    if (!other.forecast) return "is infeasible";
    if (!other.forecast->fits_memory()) return "does not fit in memory";
    const double gain = other.forecast->speed() / forecast_.speed() - 1;
    std::string words = std::abs(gain) < least_difference
                            ? "is as fast"
                            : fmt::format("is {} {}", percent(std::abs(gain)), gain > 0 ? "faster" : "slower");
    const Money cost = design_.bill.cost().value_or(Money{});
    if (const auto other_cost = other.bill.cost(); other_cost && cost > Money{} && *other_cost != cost) {
      words += fmt::format(" and costs {} {}", percent(std::abs(*other_cost / cost - 1)),
                           *other_cost > cost ? "more" : "less");
    }
    return words + (plan_.advice.best && !plan_.advice.meets_goal[index] ? ", but misses the goal" : "");
  }

  void tell_choice(std::size_t variation) {
    std::vector<std::string> effects;
    for (const std::size_t index : neighbours_of(study_, focus_, variation)) {
      if (index != focus_ && effects.size() < most_designs_shown)
        effects.push_back(fmt::format("With {}, it {}.", change_to(index), effect_of(index)));
    }
    if (!effects.empty()) {
      tell("Why " + choice_name(study_.variations, variation, design_.choices[variation]),
           fmt::format("{}", fmt::join(effects, " ")));
    }
  }

  void tell_scaling() {
    std::vector<std::size_t> sizes = plan_.sizes_of(focus_);
    if (sizes.size() < 2) return;
    const auto gpus = [&](std::size_t index) { return grouped(plan_.forecast(index).plan.gpus); };
    const auto efficiency = [&](std::size_t index) { return plan_.forecast(index).efficiency; };
    const Forecast& first = plan_.forecast(sizes.front());
    const Forecast& last = plan_.forecast(sizes.back());
    std::string text = fmt::format(
        "From {} to {} GPUs, {} times as many, the job gets {} times as fast, and its efficiency goes from {} to {}.",
        gpus(sizes.front()), gpus(sizes.back()), rounded(1.0 * last.plan.gpus / first.plan.gpus),
        rounded(last.speed() / first.speed()), percent(efficiency(sizes.front())), percent(efficiency(sizes.back())));
    const double least = plan_.goal.least_efficiency.value_or(usual_least_efficiency);
    std::erase_if(sizes,
                  [&](std::size_t index) { return efficiency(index) < least || !plan_.forecast(index).fits_memory(); });
    if (!sizes.empty())
      text += fmt::format(" The largest of these sizes that keeps {:g}% is {} GPUs.", 100 * least, gpus(sizes.back()));
    tell("Scaling", text);
  }

  void tell_reversals() {
    std::vector<std::string> all;
    for (const auto& [assumption, factor, instead] : plan_.advice.reversals) {
      if (all.size() == most_reversals_told) break;
      all.push_back(fmt::format("If {} is {} {} than assumed, {}.", assumption, percent(std::abs(factor - 1)),
                                factor > 1 ? "higher" : "lower",
                                instead ? "choose " + change_to(*instead) + " instead" : "no design meets the goal"));
    }
    if (all.empty()) {
      all.push_back(
          fmt::format("No single assumption does, even if it is wrong by a factor of {:g}.", most_sensitivity_factor));
    }
    tell("What reverses this", all.front(), {all.begin() + 1, all.end()});
  }

  void tell_basis() {
    std::set<std::string> kinds;
    for (const Design& design : study_.designs) {
      if (design.forecast) kinds.insert(design.forecast->extrapolation.begin(), design.forecast->extrapolation.end());
    }
    std::string text = "The compute time is the one given; a measured step in [workload.anchor] would replace it.";
    if (forecast_.anchor) {
      const AnchoredStep& anchor = study_.anchors[*forecast_.anchor];
      text = fmt::format("One step was measured: {} s on {} GPUs.", rounded(anchor.step_time.value()),
                         grouped(anchor.plan.gpus));
      if (!kinds.empty()) text += fmt::format(" The rest is extrapolation, to another {}.", fmt::join(kinds, " or "));
    } else if (const auto efficiency = forecast_.plan.efficiency) {
      text = fmt::format(
          "Nothing was measured, so all of this is extrapolation. A GPU is taken to compute at {} of its peak, and "
          "software "
          "alone can move that by a quarter; one measured step in [workload.anchor] settles it.",
          percent(*efficiency));
    }
    if (kinds.contains("network") ||
        std::ranges::any_of(study_.variations, [](const Variation& each) { return each.is_under("cluster.network"); }))
      text += " No published run repeats a job on two networks, so their effect is the model's alone.";
    tell("How sure", text);
  }

  const CapacityPlan& plan_;
  const Study& study_;
  std::size_t focus_;
  const Design& design_;
  const Forecast& forecast_;
  Page& page_;
};

}  // namespace

Page plan_words(const CapacityPlan& plan) {
  Page page{.title = "Capacity plan", .badge = "Predicted, not measured"};
  if (plan.focus) {
    PlanWriter{plan, *plan.focus, page}.write();
  } else {
    page.tone = Page::Tone::bad;
    page.conclusion = fmt::format("None of the {} designs can run this workload; the list below says why.",
                                  plan.study.designs.size());
  }
  return page;
}

}  // namespace ringside
