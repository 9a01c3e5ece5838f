#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "report/capacity/design_words.hpp"
#include "report/capacity/plan_report.hpp"

namespace ringside {
namespace {

using Row = std::vector<Cell>;

double in_gibibytes(Bytes size) { return size / gibibytes(1); }

template <class Amount>
Cell value_of(const std::optional<Amount>& amount) {
  return amount ? Cell{amount->value()} : Cell{};
}

void append(Row& row, Row more) { std::ranges::move(more, std::back_inserter(row)); }

std::vector<Column> forecast_columns() {
  std::vector<Column> columns{{"step_time_s", "step", "s", 3},
                              {"step_time_s_low", "low", "s", 3},
                              {"step_time_s_high", "high", "s", 3},
                              {"tokens_per_s", "tokens", "1/s", 0},
                              {"scaling_efficiency_percent", "efficiency", "%", 1},
                              {"compute_share_percent"},
                              {"mfu_percent"},
                              {"compute_s"}};
  for (const std::string_view kind : parallelism_names.words) columns.push_back({fmt::format("exposed_{}_s", kind)});
  columns.insert(columns.end(), {{"exposed_s"},
                                 {"bubble_s"},
                                 {"stragglers_s"},
                                 {"bottleneck", "bottleneck"},
                                 {"memory_GiB", "memory", "GiB", 1},
                                 {"fits_memory", "fits"},
                                 {"days", "days", "", 1},
                                 {"days_low"},
                                 {"days_high"},
                                 {"extrapolation", "extrapolated"}});
  return columns;
}

Row forecast_cells(const Forecast& forecast) {
  const StepPlan& plan = forecast.plan;
  const StepTime& step = forecast.step;
  Row row{step.total().value(),
          forecast.low.value(),
          forecast.high.value(),
          plan.tokens ? Cell{forecast.speed()} : Cell{},
          100 * forecast.efficiency,
          100 * step.compute_share(),
          plan.efficiency ? Cell{100 * (plan.at_peak / step.total())} : Cell{},
          step.compute.value()};
  for (const Seconds exposed : step.exposed.items) row.emplace_back(exposed.value());
  append(row, {step.communication().value(), step.bubble.value(), step.stragglers.value(),
               std::string{step.bottleneck()}, plan.memory ? Cell{in_gibibytes(plan.memory->total())} : Cell{},
               plan.memory ? Cell{plan.memory->fits()} : Cell{}, cell_of(forecast.days(step.total())),
               cell_of(forecast.days(forecast.low)), cell_of(forecast.days(forecast.high)), forecast.extrapolation});
  if (forecast.has_step_time()) return row;
  constexpr std::size_t cells_of_step_time = 8;
  std::fill_n(row.begin(), cells_of_step_time, Cell{});
  return row;
}

/// Scripts may read CSV by position, so later columns come last.
std::vector<Column> later_columns(const std::string& currency) {
  return {{"memory_savings"},
          {"layout", "layout"},
          {"tp"},
          {"pp"},
          {"vp"},
          {"cp"},
          {"ep"},
          {"micro_batch"},
          {"global_batch"},
          {"purchase_cost"},
          {"electricity_cost"},
          {"power_kW", "power", "kW", 0},
          {"goodput_percent", "goodput", "%", 1},
          {"cost_per_million_tokens", "a million tokens", currency, 4},
          {"cost_per_million_tokens_low", "low", currency, 4},
          {"cost_per_million_tokens_high", "high", currency, 4}};
}

Row later_cells(const Design& design, const Forecast& forecast) {
  std::vector<std::string> savings;
  const MemoryFootprint memory = forecast.plan.memory.value_or(MemoryFootprint{});
  for (const MemorySaving saving : memory.savings) savings.emplace_back(memory_saving_names[saving]);
  Row row{std::move(savings), unless_empty(layout_words(forecast.workload))};
  const auto* training = std::get_if<Training>(&forecast.workload.job);
  for (const auto degree :
       {&Training::tp, &Training::pp, &Training::vp, &Training::cp, &Training::ep, &Training::micro_batch})
    row.push_back(training != nullptr ? Cell{training->*degree} : Cell{});
  const Bill& bill = design.bill;
  append(row, {training != nullptr
                   ? Cell{std::int64_t{std::llround(forecast.plan.tokens.value_or(0) / training->model.seq_len)}}
                   : Cell{},
               value_of(bill.purchase()), bill.electricity > Money{} ? Cell{bill.electricity.value()} : Cell{},
               bill.power ? Cell{*bill.power / kilowatt} : Cell{},
               forecast.goodput.share < 1 ? Cell{100 * forecast.goodput.share} : Cell{}});
  for (const Seconds step : {forecast.step.total(), forecast.low, forecast.high})
    row.push_back(value_of(design.cost_of_million_tokens(step)));
  return row;
}

std::string infeasible_reason_of(const Design& design) {
  if (!design.forecast || design.forecast->fits_memory()) return design.infeasible_reason;
  const MemoryFootprint memory = design.forecast->plan.memory.value_or(MemoryFootprint{});
  return fmt::format("it needs {:.1f} GiB on a GPU that has {:.1f} GiB available", in_gibibytes(memory.total()),
                     in_gibibytes(memory.available));
}

Table results_table(const CapacityPlan& plan) {
  const Study& study = plan.study;
  Table table{.key = "results", .columns = choice_columns(study.variations), .in_text = false};
  table.columns.insert(table.columns.end(), {{"nodes"}, {"gpus", "GPUs"}});
  const std::vector<Column> forecast = forecast_columns();
  table.columns.insert(table.columns.end(), forecast.begin(), forecast.end());
  table.columns.insert(table.columns.end(), {{"nics", "NICs"},
                                             {"switches", "switches"},
                                             {"cables", "cables"},
                                             {"cost", "cost", study.designs[plan.focus.value_or(0)].bill.currency, 0},
                                             {"pareto", "Pareto"},
                                             {"meets_goal"},
                                             {"advised"},
                                             {"feasible"},
                                             {"reason"}});
  const std::vector<Column> later = later_columns(study.designs[plan.focus.value_or(0)].bill.currency);
  table.columns.insert(table.columns.end(), later.begin(), later.end());
  for (std::size_t index = 0; index < study.designs.size(); ++index) {
    const Design& design = study.designs[index];
    const auto count = [&](PartKind part_kind) {
      return design.cluster ? Cell{design.bill.counts[part_kind]} : Cell{};
    };
    Row& row = table.rows.emplace_back(choice_cells(study.variations, design.choices, index));
    append(row, {count(PartKind::node), design.forecast ? Cell{design.forecast->plan.gpus} : count(PartKind::gpu)});
    append(row, design.forecast ? forecast_cells(*design.forecast) : Row(forecast.size()));
    const std::string infeasible_reason = infeasible_reason_of(design);
    append(row,
           {count(PartKind::nic), count(PartKind::network_switch), count(PartKind::cable), value_of(design.bill.cost()),
            design.bill.cost() ? Cell{static_cast<bool>(plan.advice.on_pareto_front[index])} : Cell{},
            static_cast<bool>(plan.advice.meets_goal[index]), plan.advice.best == index, infeasible_reason.empty(),
            unless_empty(infeasible_reason)});
    append(row, design.forecast ? later_cells(design, *design.forecast) : Row(later.size()));
  }
  return table;
}

/// All with a forecast if they are few; otherwise the focus, its neighbours and the Pareto front.
std::set<std::size_t> designs_to_show(const CapacityPlan& plan, std::size_t focus) {
  std::set<std::size_t> all;
  std::set<std::size_t> chosen{focus};
  for (std::size_t variation = 0; variation < plan.study.variations.size(); ++variation) {
    for (const std::size_t index : plan.neighbours(focus, variation)) chosen.insert(index);
  }
  for (std::size_t index = 0; index < plan.study.designs.size(); ++index) {
    if (plan.design(index).forecast) all.insert(index);
    if (plan.advice.on_pareto_front[index] && chosen.size() < most_designs_shown) chosen.insert(index);
  }
  return all.size() <= most_designs_shown ? all : chosen;
}

/// The designs' choices and these columns of the results, but for those that are empty.
Table excerpt(std::string title, std::vector<std::string_view> keys, const Table& results, const CapacityPlan& plan,
              std::size_t focus) {
  for (const Column& column : std::span{results.columns}.first(plan.study.variations.size() + 1) | std::views::reverse)
    keys.insert(keys.begin(), column.key);
  const std::set<std::size_t> shown = designs_to_show(plan, focus);
  Table table{.title = std::move(title), .rows = std::vector<Row>(shown.size()), .in_json = false};
  for (const std::string_view key : keys) {
    const auto column = std::ranges::find(results.columns, key, &Column::key) - results.columns.begin();
    const auto cell_in = [&](std::size_t design) -> const Cell& { return results.rows[design][column]; };
    const auto is_empty = [](const Cell& cell) { return cell == Cell{} || cell == Cell{std::vector<std::string>{}}; };
    if (std::ranges::all_of(shown, is_empty, cell_in)) continue;
    table.columns.push_back(results.columns[column]);
    for (auto row = table.rows.begin(); const std::size_t design : shown) row++->push_back(cell_in(design));
  }
  return table;
}

Table shown_costs(const Table& results, const CapacityPlan& plan, std::size_t focus) {
  const bool is_priced = plan.design(focus).bill.cost().has_value();
  Table table =
      excerpt(is_priced ? "Costs and parts" : "Parts",
              {"gpus", "cost", "cost_per_million_tokens", "cost_per_million_tokens_low", "cost_per_million_tokens_high",
               "pareto", "power_kW", "goodput_percent", "nics", "switches", "cables"},
              results, plan, focus);
  table.in_text = plan.study.designs.size() > 1;
  if (plan.design(focus).bill.electricity > Money{})
    table.notes.emplace_back("cost is the purchase and the electricity of all years.");
  if (plan.forecast(focus).goodput.share < 1)
    table.notes.emplace_back("goodput is the share of the time that failures and checkpoints leave.");
  return table;
}

Table shown_results(const Table& results, const CapacityPlan& plan, std::size_t focus) {
  std::vector<std::string_view> keys{"gpus",
                                     "step_time_s",
                                     "step_time_s_low",
                                     "step_time_s_high",
                                     "tokens_per_s",
                                     "scaling_efficiency_percent",
                                     "bottleneck",
                                     "memory_GiB",
                                     "fits_memory",
                                     "days"};
  keys.emplace_back(plan.study.searched_layouts ? "layout" : "extrapolation");
  Table table = excerpt("Predicted steps; low and high bound a 90% range", std::move(keys), results, plan, focus);
  table.in_text = std::ranges::count(table.columns, "step_time_s", &Column::key) > 0;
  table.notes.emplace_back(plan.study.anchors.empty()
                               ? "efficiency is the share of a step in which GPUs compute."
                               : "efficiency is a GPU's speed as a share of its speed in the measured step.");
  const auto with_forecast =
      std::ranges::count_if(plan.study.designs, [](const Design& each) { return each.forecast.has_value(); });
  if (std::ssize(table.rows) < with_forecast) {
    table.notes.push_back(fmt::format(
        "Of {} designs, these are number {}, those one change away, and the Pareto front; --format csv lists all.",
        with_forecast, focus + 1));
  }
  return table;
}

Table parts_table(const StepTime& step, const std::string& whose) {
  Table table{.key = "step",
              .title = "Where the time of a step goes" + whose,
              .columns = {{"part", "part"}, {"time_s", "time", "s", 3}, {"share_percent", "share", "%", 1}}};
  const auto add = [&](std::string_view part, Seconds time) {
    if (time > Seconds{})
      table.rows.push_back({std::string{loss_name(part)}, time.value(), 100 * (time / step.total())});
  };
  add("compute", step.compute);
  for (const Parallelism kind : parallelism_names.values()) add(parallelism_names[kind], step.exposed[kind]);
  add("bubble", step.bubble);
  add("stragglers", step.stragglers);
  table.notes.emplace_back("Traffic counts only as far as compute does not hide it.");
  return table;
}

Table calls_table(const StepPlan& plan, const std::string& whose) {
  Table table{.key = "calls",
              .title = "The calls of one GPU in a step" + whose,
              .columns = {{"kind", "kind"},
                          {"collective", "collective"},
                          {"group_size", "ranks"},
                          {"group_stride", "stride"},
                          {"size_bytes", "size", "B"},
                          {"count", "calls", "", 0},
                          {"time_us", "each", "us", 1},
                          {"total_s", "in all", "s", 3},
                          {"crosses_network", "network"},
                          {"algorithm", "algorithm"},
                          {"bottleneck", "bottleneck"},
                          {"stage", plan.serving ? "in" : ""}},
              .in_text = !plan.calls.empty()};
  for (const StepCall& call : plan.calls) {
    table.rows.push_back({std::string{parallelism_names[call.kind]}, std::string{collective_names[call.collective]},
                          call.group.size, call.group.stride, whole_bytes(call.size), call.count,
                          in_microseconds(call.each.time), (call.each.time * call.count).value(),
                          call.each.crosses_network, call.each.algorithm, call.each.limit,
                          std::string{call_stage_names[call.stage]}});
  }
  if (std::ranges::any_of(plan.calls, [](const StepCall& call) { return call.each.on_substitute_groups; })) {
    table.notes.emplace_back(
        "Some groups span the nodes unevenly, and are timed as evenly placed groups of the same size.");
  }
  return table;
}

Table memory_table(const std::optional<MemoryFootprint>& memory, const std::string& whose) {
  Table table{.key = "memory",
              .title = "The memory of the fullest GPU" + whose,
              .columns = {{"part", "part"}, {"size_GiB", "size", "GiB", 1}},
              .in_text = memory.has_value()};
  if (!memory) return table;
  for (const auto& [part, size] : {std::pair{"weights", memory->weights},
                                   {"gradients", memory->gradients},
                                   {"optimizer", memory->optimizer},
                                   {"activations", memory->activations},
                                   {"kv_cache", memory->kv_cache},
                                   {"total", memory->total()},
                                   {"available", memory->available}}) {
    if (size > Bytes{}) table.rows.push_back({part, in_gibibytes(size)});
  }
  return table;
}

/// CSV has only the results, so they get another table's columns from `first` on.
void join_by_design(const Table& more, std::size_t first, Table& results) {
  const auto own_part = [&](const auto& items) { return std::span{items}.subspan(first); };
  for (const Row& row : more.rows)
    std::ranges::copy(own_part(row), std::back_inserter(results.rows[std::get<std::int64_t>(row.front()) - 1]));
  std::ranges::copy(own_part(more.columns), std::back_inserter(results.columns));
  for (Row& row : results.rows) row.resize(results.columns.size());
}

Table reversals_table(const Advice& advice) {
  Table table{.key = "reversals", .columns = {{"assumption"}, {"factor"}, {"design"}}, .in_text = false};
  for (const auto& [assumption, factor, instead] : advice.reversals) {
    table.rows.push_back(
        {assumption, cell_of(factor), instead ? Cell{static_cast<std::int64_t>(*instead + 1)} : Cell{}});
  }
  return table;
}

}  // namespace

std::vector<Table> plan_tables(const CapacityPlan& plan) {
  std::vector<Table> tables{results_table(plan), reversals_table(plan.advice)};
  const Study& study = plan.study;
  if (plan.focus) {
    tables.push_back(shown_costs(tables.front(), plan, *plan.focus));
    tables.push_back(shown_results(tables.front(), plan, *plan.focus));
    if (plan.forecast(*plan.focus).plan.serving) {
      tables.push_back(inference_table(plan));
      join_by_design(tables.back(), study.variations.size() + 1, tables.front());
    }
  }
  std::vector<InfeasibleDesign> infeasible;
  for (std::size_t index = 0; index < study.designs.size() && study.designs.size() > 1; ++index) {
    if (std::string reason = infeasible_reason_of(study.designs[index]); !reason.empty())
      infeasible.push_back({index, design_name(study.variations, study.designs[index].choices), std::move(reason)});
  }
  tables.push_back(infeasible_table(infeasible));
  if (!plan.focus) return tables;
  const Forecast& forecast = plan.forecast(*plan.focus);
  const std::string whose = study.designs.size() > 1 ? fmt::format(", on design {}", *plan.focus + 1) : "";
  if (forecast.has_step_time()) tables.push_back(parts_table(forecast.step, whose));
  tables.insert(tables.end(), {calls_table(forecast.plan, whose), memory_table(forecast.plan.memory, whose)});
  return tables;
}

}  // namespace ringside
