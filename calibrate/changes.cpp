#include "calibrate/changes.hpp"

#include <algorithm>
#include <cmath>

namespace ringside {

std::vector<Change> compare_estimates(const Calibration& before, const Calibration& after) {
  std::vector<Change> changes;
  for (const ParameterEstimate& now : after.estimates) {
    const auto was = std::ranges::find(before.estimates, now.index, &ParameterEstimate::index);
    if (was == before.estimates.end() || (!was->determined && !now.determined)) continue;
    changes.push_back({*was, now, now.low > was->high || now.high < was->low});
  }
  std::ranges::sort(changes, {}, [](const Change& change) {
    return std::tuple{!change.moved, -std::abs(std::log(change.after.value / change.before.value)), change.after.index};
  });
  return changes;
}

}  // namespace ringside
