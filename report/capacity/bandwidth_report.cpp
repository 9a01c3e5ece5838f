#include "report/capacity/bandwidth_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/rounded.hpp"
#include "report/capacity/design_words.hpp"
#include "report/pages/sweep_gallery.hpp"

namespace ringside {
namespace {

/// All of the palette but that of measurements.
constexpr auto curve_colours = std::to_array({Trace::Colour::blue, Trace::Colour::green, Trace::Colour::purple,
                                              Trace::Colour::orange, Trace::Colour::sky, Trace::Colour::grey});

using Points = std::span<const BandwidthPoint>;

/// One collective's sizes on one design and number of nodes.
struct RateCurve {
  std::string design;  ///< its name, without the nodes
  Points points;

  [[nodiscard]] const BandwidthPoint& largest() const {
    return *std::ranges::max_element(points, {}, &BandwidthPoint::size);
  }
};

double rate_of(const BandwidthPoint& point, Seconds time) { return in_gigabytes_per_second(point.bus_rate(time)); }
double rate_of(const BandwidthPoint& point) { return rate_of(point, point.call.time); }

std::vector<RateCurve> rate_curves(std::span<const Variation> variations, std::span<const BandwidthDesign> designs) {
  std::vector<RateCurve> curves;
  for (const BandwidthDesign& design : designs) {
    for (Points rest = design.points; !rest.empty(); rest = rest.subspan(curves.back().points.size())) {
      const auto end = std::ranges::find_if(rest, [&](const BandwidthPoint& point) {
        return point.nodes != rest.front().nodes || point.collective != rest.front().collective;
      });
      curves.push_back({design_name(variations, design.choices, nodes_key), {rest.begin(), end}});
    }
  }
  return curves;
}

Table bandwidth_results_table(std::span<const Variation> variations, std::span<const BandwidthDesign> designs) {
  Table table{.key = "results", .columns = choice_columns(variations), .in_text = false};
  for (const char* key : {"collective", "nodes", "gpus", "ranks", "size_bytes", "time_us", "busbw_GBps",
                          "busbw_GBps_low", "busbw_GBps_high", "algorithm", "bottleneck", "nics", "switches", "cables",
                          "cost", "fits_memory", "step_time_s", "feasible", "reason"})
    table.columns.push_back({key});
  for (std::size_t index = 0; index < designs.size(); ++index) {
    const BandwidthDesign& design = designs[index];
    const auto add = [&](const std::vector<Cell>& cells) {
      auto& row = table.rows.emplace_back(choice_cells(variations, design.choices, index));
      row.insert(row.end(), cells.begin(), cells.end());
      row.resize(table.columns.size() - 2);
      row.insert(row.end(), {design.infeasible_reason.empty(), unless_empty(design.infeasible_reason)});
    };
    if (design.points.empty()) add({});
    const Bill& bill = design.bill;
    for (const BandwidthPoint& point : design.points) {
      add({std::string{collective_names[point.collective]}, point.nodes, point.nodes * design.ranks_per_node,
           point.ranks, whole_bytes(point.size), in_microseconds(point.call.time), rate_of(point),
           rate_of(point, point.call.high), rate_of(point, point.call.low), point.call.algorithm, point.call.limit,
           bill.counts[PartKind::nic], bill.counts[PartKind::network_switch], bill.counts[PartKind::cable],
           bill.cost() ? Cell{bill.cost().value_or(Money{}).value()} : Cell{}});
    }
  }
  return table;
}

/// Sizes down, nodes across. Sizes are rounded to the ranks, so a row has those of the same place in each sweep.
Table grid_table(std::span<const RateCurve* const> curves) {
  const RateCurve& first = *curves.front();
  Table table{.title = fmt::format("Predicted busbw of {}{}{}", collective_names[first.points.front().collective],
                                   first.design.empty() ? "" : " with ", first.design),
              .columns = {{"size", "size", "B"}},
              .in_json = false};
  for (const BandwidthPoint& point : first.points) table.rows.push_back({whole_bytes(point.size)});
  for (const RateCurve* curve : curves) {
    table.columns.push_back({"busbw", counted(curve->points.front().nodes, "node"), "GB/s"});
    for (std::size_t row = 0; row < table.rows.size(); ++row)
      table.rows[row].push_back(row < curve->points.size() ? Cell{rate_of(curve->points[row])} : Cell{});
  }
  return table;
}

Table bandwidth_parts_table(std::span<const Variation> variations, std::span<const BandwidthDesign> designs) {
  Table table{.title = "The parts of each whole cluster", .columns = choice_columns(variations), .in_json = false};
  table.columns.insert(table.columns.end(),
                       {{"nics", "NICs"}, {"switches", "switches"}, {"cables", "cables"}, {"cost", "", "", 0}});
  for (std::size_t index = 0; index < designs.size() && table.rows.size() < most_designs_shown; ++index) {
    const Bill& bill = designs[index].bill;
    if (designs[index].points.empty()) continue;
    auto& row = table.rows.emplace_back(choice_cells(variations, designs[index].choices, index));
    row.insert(row.end(), {bill.counts[PartKind::nic], bill.counts[PartKind::network_switch],
                           bill.counts[PartKind::cable], Cell{}});
    if (const auto cost = bill.cost()) {
      row.back() = cost->value();
      table.columns.back() = {"cost", "cost", bill.currency, 0};
    }
  }
  return table;
}

/// Of one design and collective, by rising nodes.
using CurveFamily = std::vector<const RateCurve*>;

std::vector<CurveFamily> families_of(std::span<const RateCurve> curves) {
  std::map<std::pair<Collective, std::string>, std::size_t> known;
  std::vector<CurveFamily> families;
  for (const RateCurve& curve : curves) {
    const auto [entry, is_new] = known.try_emplace({curve.points.front().collective, curve.design}, families.size());
    if (is_new) families.emplace_back();
    families[entry->second].push_back(&curve);
  }
  for (CurveFamily& family : families)
    std::ranges::stable_sort(family, {}, [](const RateCurve* curve) { return curve->points.front().nodes; });
  return families;
}

Gallery family_gallery(const CurveFamily& family) {
  Plot by_size{size_axis(), busbw_axis()};
  Plot by_nodes{
      {"Size of the job (nodes)", Axis::Scale::doublings}, {"Bus bandwidth (GB/s)", Axis::Scale::from_zero}, {{}}};
  const std::size_t step = (family.size() + curve_colours.size() - 1) / curve_colours.size();
  for (std::size_t index = 0; index < family.size(); ++index) {
    const BandwidthPoint& largest = family[index]->largest();
    by_nodes.traces[0].dots.push_back({1.0 * largest.nodes,
                                       rate_of(largest),
                                       "",
                                       {{rate_of(largest, largest.call.high), rate_of(largest, largest.call.low)}}});
    if ((family.size() - 1 - index) % step != 0) continue;
    Trace trace{counted(largest.nodes, "node"), Trace::Source::predicted, curve_colours.at(by_size.traces.size())};
    for (const BandwidthPoint& point : family[index]->points) {
      if (point.size > Bytes{}) trace.dots.push_back({point.size.value(), rate_of(point)});
    }
    std::ranges::sort(trace.dots, {}, &Dot::x);
    by_size.traces.push_back(std::move(trace));
  }
  const RateCurve& last = *family.back();
  return {fmt::format("{}{}{}", collective_names[last.largest().collective], last.design.empty() ? "" : " with ",
                      last.design),
          "",
          {{"By message size", std::move(by_size)}, {"At " + format_size(last.largest().size), std::move(by_nodes)}}};
}

std::string outcome_of(const RateCurve& curve) {
  const BandwidthPoint& point = curve.largest();
  return fmt::format("{} of {} on {} should reach {} GB/s, likely between {} and {}",
                     collective_names[point.collective], format_size(point.size), counted(point.nodes, "node"),
                     rounded(rate_of(point)), rounded(rate_of(point, point.call.high)),
                     rounded(rate_of(point, point.call.low)));
}

Page bandwidth_page(std::span<const CurveFamily> families) {
  Page page{.title = "Bandwidth by size and nodes", .badge = "Predicted, not measured"};
  const Collective first = families.front().front()->points.front().collective;
  const RateCurve& best = *std::ranges::max_element(families, {}, [&](const CurveFamily& family) {
                             const BandwidthPoint& point = family.back()->largest();
                             return std::tuple{point.collective == first, point.nodes, rate_of(point)};
                           })->back();
  page.conclusion = fmt::format(
      "{}{}.",
      best.design.empty() ? "In bus bandwidth, " : fmt::format("The most bus bandwidth comes with {}: ", best.design),
      outcome_of(best));
  for (const CurveFamily& family : families.first(std::min(families.size(), most_galleries))) {
    const RateCurve& last = *family.back();
    if (&last != &best) {
      page.statements.push_back(
          {"Also", (last.design.empty() ? "" : "With " + last.design + ", ") + outcome_of(last) + "."});
    }
    page.galleries.push_back(family_gallery(family));
  }
  if (families.size() > most_galleries) {
    page.statements.push_back(
        {"Not shown", fmt::format("{} more; --format csv lists all.", families.size() - most_galleries)});
  }
  page.statements.push_back(
      {"How sure",
       "This is extrapolation from the description of the hardware, and from any calibration that is "
       "named above. A [workload] would show what the bandwidth is worth to a job."});
  return page;
}

}  // namespace

Document bandwidth_report(std::span<const Variation> variations, std::span<const BandwidthDesign> designs) {
  const std::vector<RateCurve> curves = rate_curves(variations, designs);
  const std::vector<CurveFamily> families = families_of(curves);
  Document document{.tables = {bandwidth_results_table(variations, designs)},
                    .page = std::make_shared<Page>(bandwidth_page(families))};
  for (const CurveFamily& family : std::span{families}.first(std::min(families.size(), most_galleries)))
    document.tables.push_back(grid_table(family));
  std::vector<InfeasibleDesign> infeasible;
  for (std::size_t index = 0; index < designs.size(); ++index) {
    if (!designs[index].infeasible_reason.empty())
      infeasible.push_back({index, design_name(variations, designs[index].choices), designs[index].infeasible_reason});
  }
  document.tables.insert(document.tables.end(),
                         {bandwidth_parts_table(variations, designs), infeasible_table(infeasible)});
  return document;
}

}  // namespace ringside
