#include "capacity/bandwidth_study.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "capacity/call_times.hpp"

namespace ringside {
namespace {

constexpr std::size_t most_points = 1'000'000;

std::vector<int> node_counts(const Scenario& scenario, std::span<const Variation> variations) {
  const int all = static_cast<int>(scenario.placement.hosts.size());
  const bool is_fixed =
      scenario.placement.groups.size() > 1 || std::ranges::any_of(variations, [](const Variation& variation) {
        return variation.key == nodes_key || variation.key == "job.nodes";
      });
  std::vector<int> counts;
  for (int nodes = scenario.job.ranks_per_node > 1 ? 1 : 2; nodes < all && !is_fixed; nodes *= 2)
    counts.push_back(nodes);
  counts.push_back(all);
  return counts;
}

/// Not an InputError, which would only mark one design as infeasible: this ends the whole study.
struct TooManyPoints : std::exception {};

void add_points(const StudyRequest& request, std::size_t designs, BandwidthDesign& design, Warnings& warnings) {
  const Scenario scenario = make_scenario(request.scenario({design.choices}, warnings), warnings);
  if (scenario.job.ranks() == 1) {
    throw InputError{scenario.asked.job.origin.place,
                     "one rank has no bus bandwidth; give more nodes or job.ranks_per_node"};
  }
  design.bill = bill_of(scenario.cluster(), request.source->prices({design.choices}), warnings);
  design.ranks_per_node = scenario.placement.ranks_per_node;
  const std::vector<int> counts = node_counts(scenario, request.variations);
  if (designs * counts.size() * scenario.job.collectives.size() * scenario.job.sweep.sizes.size() > most_points)
    throw TooManyPoints{};
  for (const int nodes : counts) {
    const JobModel model{calibrated_job(scenario, job_on(scenario, nodes), request.calibration, warnings)};
    const Job& job = model.scenario().job;
    for (const Collective collective : job.collectives) {
      for (const Bytes size : job.sizes(collective))
        design.points.push_back({collective, nodes, job.ranks(), size, time_call(model, collective, size, warnings)});
    }
  }
}

}  // namespace

std::vector<BandwidthDesign> study_bandwidth(StudyRequest request, Warnings& warnings) {
  if (request.calibration) make_designs_comparable(request, request.scenario({}, warnings), warnings);
  const std::vector<Choices> all = combinations_of(request.variations);
  std::vector<BandwidthDesign> designs(all.size());
  std::vector<std::optional<DesignFailure>> failures(all.size());
  run_with_warnings(all.size(), request.threads, warnings, [&](std::size_t index, Warnings& own) {
    BandwidthDesign& design = designs[index];
    design.choices = all[index];
    try {
      add_points(request, all.size(), design, own);
    } catch (const TooManyPoints&) {
      throw InputError{{"--vary"},
                       fmt::format("makes over {} points; try fewer values, sizes or collectives", most_points)};
    } catch (const InputError& error) {
      design.points.clear();
      design.infeasible_reason = error.what();
      failures[index] = {design.infeasible_reason, error.place()};
    }
  });
  throw_if_bad_input(request.variations, all, failures);
  return designs;
}

}  // namespace ringside
