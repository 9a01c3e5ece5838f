#include "tune/targets.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace ringside {
namespace {

/// As far as `measure` goes by default.
constexpr Bytes largest_mpi_size = mebibytes(16);

std::vector<TuningTarget> swept_targets(const Scenario& scenario) {
  const Job& job = scenario.job;
  std::vector<TuningTarget> targets;
  for (const Collective collective : job.collectives) {
    if (moves_tokens(collective) || job.ranks() == 1) continue;
    std::set<Bytes> sizes;
    for (const Bytes size : job.sizes(collective)) {
      if (size > Bytes{} && (job.backend == Backend::nccl || scenario.asked.job.sizes || size <= largest_mpi_size))
        sizes.insert(size);
    }
    if (!sizes.empty()) targets.push_back({collective, job.nodes, job.ranks_per_node, {sizes.begin(), sizes.end()}});
  }
  return targets;
}

}  // namespace

std::vector<double> TuningTarget::counts_at(std::span<const Bytes> measured) const {
  std::vector<double> nearest(measured.size());
  for (std::size_t index = 0; index < counts.size() && !measured.empty(); ++index) {
    const auto distance = [&](Bytes size) { return std::abs(std::log(size / sizes[index])); };
    nearest[std::ranges::min_element(measured, {}, distance) - measured.begin()] += counts[index];
  }
  return nearest;
}

std::vector<TuningTarget> targets_of(const Scenario& scenario, const std::optional<Workload>& workload) {
  if (!workload) return swept_targets(scenario);
  std::map<std::tuple<Collective, int, int>, std::map<Bytes, double>> calls;
  for (const StepCall& call : plan_step(*workload, scenario).calls) {
    if (call.library != KernelLibrary::nccl || moves_tokens(call.collective) || call.group.size == 1 ||
        call.size <= Bytes{} || call.count <= 0)
      continue;
    const int per_node = std::gcd(call.group.size, std::max(1, scenario.job.ranks_per_node / call.group.stride));
    const int nodes = std::min(call.group.size / per_node, scenario.job.nodes);
    calls[{call.collective, nodes, per_node}][Bytes{std::ceil(call.size.value())}] += call.count;
  }
  std::vector<TuningTarget> targets;
  for (const auto& [shape, by_size] : calls) {
    TuningTarget& target =
        targets.emplace_back(TuningTarget{std::get<0>(shape), std::get<1>(shape), std::get<2>(shape)});
    for (const auto& [size, count] : by_size) {
      target.sizes.push_back(size);
      target.counts.push_back(count);
    }
  }
  std::erase_if(targets, [](const TuningTarget& target) { return target.ranks() == 1; });
  return targets;
}

}  // namespace ringside
