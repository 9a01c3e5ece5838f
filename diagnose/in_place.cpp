#include "diagnose/in_place.hpp"

#include <algorithm>
#include <map>

#include "core/statistics.hpp"
#include "diagnose/thresholds.hpp"

namespace ringside {

std::vector<RunCurve> in_place_curves(std::span<const RunCurve> curves) {
  std::vector<RunCurve> all;
  for (const RunCurve& curve : curves) {
    std::map<double, std::vector<double>> times;
    for (const Point* point : curve.points) {
      if (point->in_place_time) times[point->size.value()].push_back(point->in_place_time->value());
    }
    if (times.empty()) continue;
    RunCurve& made = all.emplace_back(RunCurve{curve.run, curve.datatype, curve.reduction});
    for (auto& [size, repeats] : times) {
      made.sizes.emplace_back(size);
      made.times.emplace_back(median(std::move(repeats)));
    }
  }
  return all;
}

bool differ_in_place(std::span<const RunCurve> curves) {
  const auto differs = [](const Point* point) {
    return std::abs(std::log(point->in_place_time.value_or(point->time) / point->time)) > least_slowness_of_in_place;
  };
  return std::ranges::any_of(curves, [&](const RunCurve& curve) { return std::ranges::any_of(curve.points, differs); });
}

void add_in_place_findings(std::vector<Finding> in_place, std::vector<Finding>& findings) {
  std::map<std::string, Verdict> worst;
  for (const Finding& finding : findings) worst[finding.job] = std::max(worst[finding.job], finding.verdict);
  for (Finding& finding : in_place) {
    // What is missing in place is missing by the choice of the test, or of a table that has no such column.
    const bool is_gap = finding.kind == "unmatched" || finding.kind == "sizes" || finding.kind == "not_tested";
    if (finding.verdict <= worst[finding.job] || is_gap) continue;
    finding.summary.insert(0, "in place, ");
    findings.push_back(std::move(finding));
  }
}

}  // namespace ringside
