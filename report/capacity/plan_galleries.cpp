#include <fmt/core.h>

#include <algorithm>

#include "core/rounded.hpp"
#include "report/capacity/design_words.hpp"
#include "report/capacity/plan_report.hpp"
#include "report/pages/sweep_gallery.hpp"

namespace ringside {
namespace {

/// More curves than this cannot be told apart, and more bars do not fit a page.
constexpr auto design_colours =
    std::to_array({Trace::Colour::blue, Trace::Colour::green, Trace::Colour::purple, Trace::Colour::orange});
constexpr std::size_t most_bars = 16;

struct Alternative {
  std::size_t design = 0;
  std::string name;
  bool has_other_size = false;
};

const char* role_of(const CapacityPlan& plan) {
  if (plan.study.variations.empty()) return "this design";
  if (!plan.advice.best) return "most efficient";
  return plan.advice.is_clear() ? "advised" : "most likely best";
}

/// The focus, then the designs that differ from it in one choice.
std::vector<Alternative> alternatives_to(const CapacityPlan& plan, std::size_t focus) {
  const auto& variations = plan.study.variations;
  const bool has_options = !variations.empty() && variations.front().key == option_key;
  std::vector<Alternative> all{
      {focus, has_options ? choice_name(variations, 0, plan.design(focus).choices.front()) : role_of(plan)}};
  for (std::size_t variation = 0; variation < variations.size(); ++variation) {
    for (const std::size_t index : plan.neighbours(focus, variation)) {
      if (index == focus || !plan.forecast(index).fits_memory() || !plan.forecast(index).has_step_time()) continue;
      all.push_back({index,
                     (variations[variation].key == option_key ? "" : "with ") +
                         choice_name(variations, variation, plan.design(index).choices[variation]),
                     variations[variation].key == nodes_key});
    }
  }
  return all;
}

std::string speed_title(const Forecast& forecast) {
  return forecast.plan.tokens ? "Speed (tokens/s)" : "Speed (GPUs × steps/s)";
}

Gallery scaling_gallery(const CapacityPlan& plan, std::size_t focus) {
  const Axis gpus{"Size (GPUs)", Axis::Scale::doublings};
  const Forecast& chosen = plan.forecast(focus);
  Plot speeds{gpus, {speed_title(chosen), Axis::Scale::logarithmic}, {{}, {"perfect scaling", Trace::Source::guide}}};
  const std::vector<std::size_t> sizes = plan.sizes_of(focus);
  const Forecast& smallest = plan.forecast(sizes.front());
  for (const std::size_t index : sizes) {
    const Forecast& each = plan.forecast(index);
    const double size = each.plan.gpus;
    speeds.traces[0].dots.push_back({size, each.speed(), "", {{each.speed(each.high), each.speed(each.low)}}});
    speeds.traces[1].dots.push_back({size, smallest.speed() * size / smallest.plan.gpus});
  }
  if (chosen.anchor) {
    const AnchoredStep& anchor = plan.study.anchors[*chosen.anchor];
    speeds.traces.push_back({"anchor",
                             Trace::Source::measured,
                             Trace::Colour::vermilion,
                             false,
                             {{1.0 * anchor.plan.gpus, anchor.speed()}}});
  }
  if (plan.advice.is_clear()) speeds.marks.emplace_back(chosen.plan.gpus, "advised");

  Plot shares{gpus, {chosen.anchor ? "Speed of a GPU (% of the anchor's)" : "Time spent computing (% of a step)"}};
  for (const Alternative& other : alternatives_to(plan, focus)) {
    if (other.has_other_size || shares.traces.size() == design_colours.size()) continue;
    Trace curve{other.name, Trace::Source::predicted, design_colours.at(shares.traces.size())};
    for (const std::size_t index : plan.sizes_of(other.design))
      curve.dots.push_back({1.0 * plan.forecast(index).plan.gpus, 100 * plan.forecast(index).efficiency});
    shares.traces.push_back(std::move(curve));
  }
  if (const auto least = plan.goal.least_efficiency) add_level(shares, 100 * *least, "goal");
  return {"How far the job scales",
          design_name(plan.study.variations, plan.design(focus).choices, nodes_key),
          {{"Speed", std::move(speeds)}, {"Scaling efficiency", std::move(shares)}}};
}

Gallery step_gallery(const CapacityPlan& plan, std::size_t focus) {
  StackedBars bars{.axis = "Predicted share of a step (%)"};
  const auto add_part = [&](std::string_view part) { bars.parts.emplace_back(loss_name(part), std::vector<double>{}); };
  add_part("compute");
  std::ranges::for_each(parallelism_names.words, add_part);
  add_part("bubble");
  add_part("stragglers");
  for (const Alternative& other : alternatives_to(plan, focus)) {
    if (bars.wholes.size() == most_bars) break;
    const StepTime& step = plan.forecast(other.design).step;
    const Forecast& forecast = plan.forecast(other.design);
    // Steps of different batches do not compare by their time.
    bars.wholes.push_back(plan.study.equal || plan.study.searched_layouts
                              ? fmt::format("{}: {} tokens/s", other.name, rounded(forecast.speed()))
                              : fmt::format("{}: {} s", other.name, rounded(step.total().value())));
    const auto share = [&](Seconds time) { return 100 * (time / step.total()); };
    auto part = bars.parts.begin();
    part++->second.push_back(share(step.compute));
    for (const Seconds exposed : step.exposed.items) part++->second.push_back(share(exposed));
    part++->second.push_back(share(step.bubble));
    part->second.push_back(share(step.stragglers));
  }
  return {"Where the time goes",
          "Traffic counts only as far as compute does not hide it.",
          {{"One step", std::move(bars)}}};
}

Gallery cost_gallery(const CapacityPlan& plan, std::size_t focus) {
  const std::string& currency = plan.design(focus).bill.currency;
  const Axis cost_axis{fmt::format("Cost ({})", currency.empty() ? "the currency of your prices" : currency),
                       Axis::Scale::logarithmic};
  Plot speeds{cost_axis,
              {speed_title(plan.forecast(focus)), Axis::Scale::logarithmic},
              {{role_of(plan), Trace::Source::predicted, Trace::Colour::vermilion, false},
               {"Pareto front", Trace::Source::predicted, Trace::Colour::blue, true},
               {"others", Trace::Source::predicted, Trace::Colour::grey, false}}};
  Plot values{cost_axis, {"Speed for the money (% of the best)"}, speeds.traces};
  double best_value = 0;
  for (std::size_t index = 0; index < plan.study.designs.size(); ++index) {
    const Design& design = plan.design(index);
    const double cost = design.bill.cost().value_or(Money{}).value();
    if (cost <= 0 || !design.forecast || !design.forecast->fits_memory() || !design.forecast->has_step_time()) continue;
    const Forecast& forecast = *design.forecast;
    const Dot dot{cost,
                  forecast.useful_speed(forecast.step.total()),
                  design_name(plan.study.variations, design.choices),
                  {{forecast.useful_speed(forecast.high), forecast.useful_speed(forecast.low)}}};
    best_value = std::max(best_value, dot.y / cost);
    if (plan.advice.best == index) speeds.traces[0].dots.push_back(dot);
    speeds.traces[plan.advice.on_pareto_front[index] ? 1 : 2].dots.push_back(dot);
  }
  std::erase_if(speeds.traces, [](const Trace& trace) { return trace.dots.empty(); });
  for (Trace& trace : speeds.traces) std::ranges::sort(trace.dots, {}, &Dot::x);
  values.traces = speeds.traces;
  for (Trace& trace : values.traces) {
    trace.joined = false;
    for (Dot& dot : trace.dots) {
      const double scale = 100 / dot.x / best_value;
      dot.y *= scale;
      if (dot.range) dot.range = {dot.range->first * scale, dot.range->second * scale};
    }
  }
  speeds.names_dots = values.names_dots = true;
  return {"Cost against speed",
          "On the Pareto front, no other design is both cheaper and faster. Bars are 90% ranges.",
          {{"Speed", std::move(speeds)}, {"Value", std::move(values)}}};
}

}  // namespace

std::vector<Gallery> plan_galleries(const CapacityPlan& plan) {
  if (!plan.focus || !plan.forecast(*plan.focus).has_step_time()) return {};
  const std::size_t focus = *plan.focus;
  std::vector<Gallery> galleries;
  if (plan.study.designs.size() > 1 && std::ranges::count(plan.advice.on_pareto_front, true) > 0)
    galleries.push_back(cost_gallery(plan, focus));
  if (plan.sizes_of(focus).size() > 1) galleries.push_back(scaling_gallery(plan, focus));
  galleries.push_back(step_gallery(plan, focus));
  return galleries;
}

}  // namespace ringside
