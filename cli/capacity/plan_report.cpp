#include "cli/capacity/plan_report.hpp"

#include <algorithm>

namespace ringside {

const Forecast& CapacityPlan::forecast(std::size_t index) const {
  const std::optional<Forecast>& found = design(index).forecast;
  if (!found) throw std::logic_error{"a design without a forecast is reported"};
  return *found;
}

std::vector<std::size_t> CapacityPlan::neighbours(std::size_t index, std::size_t variation) const {
  std::vector<std::size_t> found = neighbours_of(study, index, variation);
  std::erase_if(found, [&](std::size_t each) { return !design(each).forecast; });
  return found;
}

std::vector<std::size_t> CapacityPlan::sizes_of(std::size_t index) const {
  const auto nodes = std::ranges::find(study.variations, nodes_key, &Variation::key);
  if (nodes == study.variations.end()) return {index};
  std::vector<std::size_t> found = neighbours(index, nodes - study.variations.begin());
  std::ranges::sort(found, {}, [&](std::size_t each) { return forecast(each).plan.gpus; });
  return found;
}

std::string_view loss_name(std::string_view bottleneck) {
  constexpr PerParallelism<std::string_view> traffic{{"data-parallel traffic", "tensor-parallel traffic",
                                                      "pipeline traffic", "context-parallel traffic",
                                                      "expert-parallel traffic", "other traffic"}};
  if (const auto kind = parallelism_names.find(bottleneck)) return traffic[*kind];
  if (bottleneck == "bubble") return "the pipeline's bubble";
  return bottleneck == "stragglers" ? "waiting for the slowest GPU" : bottleneck;
}

}  // namespace ringside
