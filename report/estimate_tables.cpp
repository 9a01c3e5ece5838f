#include <fmt/format.h>

#include <algorithm>

#include "calibrate/changes.hpp"
#include "model/calibration/use.hpp"
#include "report/calibration_report.hpp"

namespace ringside {
namespace {

/// Parameters are shown as numbers in the units of nccl-tests.
struct ShownUnit {
  std::string_view name;
  double base_units = 1;
};

ShownUnit shown_unit(const ParameterEstimate& estimate) {
  constexpr EnumArray<ParameterUnit, ShownUnit, 4> units{{{{"", 1},
                                                           {"us", microseconds(1).value()},
                                                           {"GB/s", gigabytes_per_second(1).value()},
                                                           {"KiB", kibibytes(1).value()}}}};
  return units[catalog().registry[estimate.index].unit];
}

std::vector<Column> estimate_columns() {
  return {
      {"name", "parameter"}, {"unit", "unit"},        {"before", "before", "", 3},         {"after", "-> after", "", 3},
      {"low", "low", "", 3}, {"high", "high", "", 3}, {"change_percent", "change", "%", 0}};
}

std::vector<Cell> estimate_row(double before, const ParameterEstimate& after) {
  const auto [unit, base_units] = shown_unit(after);
  return {catalog().registry[after.index].name,
          std::string{unit},
          before / base_units,
          after.value / base_units,
          after.low / base_units,
          after.high / base_units,
          100 * (after.value / before - 1)};
}

}  // namespace

Table estimates_table(const Parameters& before, const std::vector<ParameterEstimate>& estimates, bool determined) {
  Table table{.key = "parameters", .columns = estimate_columns()};
  table.columns.push_back({"determined"});
  for (const ParameterEstimate& estimate : estimates) {
    if (estimate.determined == determined)
      table.rows.emplace_back(estimate_row(before.at(estimate.index), estimate)).emplace_back(determined);
  }
  std::ranges::sort(table.rows, {}, [](const std::vector<Cell>& row) { return std::get<std::string>(row.front()); });
  table.in_text = !table.rows.empty();
  if (determined) {
    table.title = "Fitted parameters; low and high bound a 90% interval. 'predict-cli parameters' says what each means";
    return table;
  }
  table.title = "The data cannot determine these, so they keep their defaults";
  table.columns[2].title = "default";
  for (Column& column : std::span{table.columns}.subspan(3)) column.title.clear();
  return table;
}

Table changes_table(const Calibration& previous, const Calibration& now) {
  Table table{
      .key = "moved",
      .title = fmt::format("Moved beyond their uncertainty since {} ({})", previous.file, previous.provenance.date),
      .columns = estimate_columns()};
  table.columns.insert(table.columns.end(),
                       {{"before_low", "low before", "", 3}, {"before_high", "high before", "", 3}});
  const std::vector<Change> changes = compare_estimates(previous, now);
  for (const auto& [before, after, moved] : changes) {
    if (!moved) continue;
    std::vector<Cell>& row = table.rows.emplace_back(estimate_row(before.value, after));
    row.insert(row.end(), {before.low / shown_unit(after).base_units, before.high / shown_unit(after).base_units});
  }
  table.notes.push_back(fmt::format("{} of the {} that the fits determine moved.",
                                    table.rows.empty() ? "None" : std::to_string(table.rows.size()),
                                    counted(std::ssize(changes), "parameter")));
  if (const auto hardware = hardware_changes(previous.hardware, now.hardware); !hardware.empty()) {
    table.notes.push_back(fmt::format("The hardware differs: {}. Efficiencies are shares of each one's own line rates.",
                                      fmt::join(hardware, "; ")));
  }
  const auto was_measured = [&](const MeasuredJob& job) {
    return std::ranges::any_of(previous.jobs, [&](const MeasuredJob& old) {
      return old.key.collective == job.key.collective && old.key.nodes == job.key.nodes &&
             old.key.ranks == job.key.ranks;
    });
  };
  if (previous.jobs.size() != now.jobs.size() || !std::ranges::all_of(now.jobs, was_measured)) {
    table.notes.emplace_back("The two fits saw different jobs, which can move a parameter on an unchanged cluster.");
  }
  return table;
}

}  // namespace ringside
