// What `capacity --engine flow` adds to a plan.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/rounded.hpp"
#include "report/capacity/plan_report.hpp"

namespace ringside {

void add_simulation(const CapacityPlan& plan, const SimulatedStep& step, Format format, Document& document) {
  const std::size_t focus = plan.focus.value_or(0);
  const std::string whose = plan.study.designs.size() > 1 ? fmt::format(", on design {}", focus + 1) : "";
  Table table{
      .key = "simulated_step",
      .title = "How long the compute waits for traffic in a step" + whose,
      .columns = {{"kind", "kind"},
                  {"rule_s", "by the rule", "s", 6},
                  {"rule_on_flow_times_s", "with flow's call times", "s", 6},
                  {"simulated_s", "simulated", "s", 6}},
      .notes = {"The rule is that calls share the time behind compute; the simulation lets them share the links.",
                "Interference, the bubble and stragglers come on top."}};
  Seconds by_rule;
  Seconds on_flow_times;
  Seconds simulated;
  for (const Parallelism kind : parallelism_names.values()) {
    const auto is_in_step = [&](const StepCall& call) { return call.kind == kind && call.stage == CallStage::step; };
    if (std::ranges::none_of(plan.forecast(focus).plan.calls, is_in_step)) continue;
    table.rows.push_back({std::string{parallelism_names[kind]}, step.by_rule[kind].value(),
                          step.by_rule_on_flow_times[kind].value(), step.simulated[kind].value()});
    by_rule += step.by_rule[kind];
    on_flow_times += step.by_rule_on_flow_times[kind];
    simulated += step.simulated[kind];
  }
  table.rows.push_back({"all", by_rule.value(), on_flow_times.value(), simulated.value()});
  document.tables.insert(format == Format::csv ? document.tables.begin() : document.tables.end(), std::move(table));
  const double change = (simulated - by_rule) / plan.forecast(focus).step.total();
  document.page->statements.push_back(
      {"Second opinion", fmt::format("when the flow engine runs all calls of a step together{}, the compute waits {} "
                                     "for traffic, where this plan counts {}. The step would be {:.1f}% {}.",
                                     whose, rounded(simulated), rounded(by_rule), 100 * std::abs(change),
                                     change < 0 ? "shorter" : "longer")});
}

}  // namespace ringside
