#include "calibrate/assumptions.hpp"

#include <algorithm>
#include <cmath>

#include "calibrate/estimation.hpp"
#include "calibrate/fit_settings.hpp"
#include "calibrate/run_jobs.hpp"
#include "calibrate/series.hpp"

namespace ringside {
namespace {

/// One from each stretch in which NCCL's choices and costs stay much the same, newest first.
constexpr std::array<NcclVersion, 6> nccl_eras{{{26}, {21}, {18}, {16}, {12}, {8}}};
/// The first of those that ran on each generation.
constexpr PerGeneration<NcclVersion> oldest_nccl_era{{{{8}, {8}, {16}, {26}, {16}}}};

template <class Item>
void subsample(std::vector<Item>& items, std::size_t most) {
  if (items.size() <= most) return;
  std::vector<Item> kept;
  kept.reserve(most);
  for (std::size_t index = 0; index < most; ++index) kept.push_back(items[index * items.size() / most]);
  items = std::move(kept);
}

template <class Predicate>
std::vector<Observation> some_runs(std::span<const Observation> runs, Backend backend, Predicate is_unrecorded) {
  std::vector<const Observation*> unrecorded;
  for (const Observation& run : runs) {
    if (run.status == Status::ok && run.backend == backend && run.collective && run.ranks > 1 && is_unrecorded(run))
      unrecorded.push_back(&run);
  }
  subsample(unrecorded, most_runs_for_assumptions);
  std::vector<Observation> copies;
  for (const Observation* run : unrecorded) subsample(copies.emplace_back(*run).points, most_sizes_for_assumptions);
  return copies;
}

/// The cost of a fit under the assumptions. Infinite if it leaves out more or fewer runs than the first fit did.
double misfit(const Scenario& scenario, std::span<const Observation> runs, const AssumedSoftware& assumed,
              std::optional<std::size_t>& left_out) {
  Warnings ignored;
  const Measurements measurements = group_runs_by_job(scenario, runs, assumed, ignored);
  if (!left_out) left_out = measurements.left_out.size();
  if (measurements.series.empty() || measurements.left_out.size() != left_out) return HUGE_VAL;
  return rough_fit_cost(scenario.parameters, pinned_parameters(scenario), curves_of(measurements.series));
}

AssumedSoftware best_of(const Scenario& scenario, std::span<const Observation> runs, const AssumedSoftware& usual,
                        std::span<const AssumedSoftware> rivals) {
  if (runs.empty() || rivals.empty()) return usual;
  std::optional<std::size_t> left_out;
  double lowest = misfit(scenario, runs, usual, left_out) - least_cost_gain_of_assumption;
  AssumedSoftware best = usual;
  for (const AssumedSoftware& rival : rivals) {
    const double own = misfit(scenario, runs, rival, left_out);
    if (own >= lowest) continue;
    lowest = own;
    best = rival;
  }
  return best;
}

bool stages_through_host(const Scenario& scenario, std::span<const Observation> runs) {
  Warnings ignored;
  const auto staged = [](const auto& series) {
    return series->model.graphs().staged && series->scenario.nccl.network != NetworkKind::tcp;
  };
  return std::ranges::any_of(group_runs_by_job(scenario, runs, {}, ignored).series, staged);
}

}  // namespace

AssumedSoftware choose_assumptions(const Scenario& scenario, std::span<const Observation> runs) {
  AssumedSoftware assumed;
  const auto unnamed = some_runs(runs, Backend::mpi, [](const Observation& run) { return !run.stack.contains("mpi"); });
  if (!scenario.asked.job.mpi) {
    using enum MpiLibrary;
    const std::array<AssumedSoftware, 3> libraries{{{.mpi = open_mpi_4}, {.mpi = open_mpi_5}, {.mpi = mpich}}};
    assumed = best_of(scenario, unnamed, {}, libraries);
  }
  if (scenario.job.backend == Backend::mpi) return assumed;
  if (scenario.nccl.modelled.empty()) {
    const auto unrecorded =
        some_runs(runs, Backend::nccl, [](const Observation& run) { return run.nodes != 1 && !records_settings(run); });
    if (stages_through_host(scenario, unrecorded))
      assumed = best_of(scenario, unrecorded, assumed, std::array{AssumedSoftware{"", "PHB", assumed.mpi}});
  }
  const auto unrecorded = some_runs(runs, Backend::nccl, [](const Observation& run) { return run.nccl.empty(); });
  if (scenario.asked.job.nccl || unrecorded.empty()) return assumed;
  assumed.nccl = newest_nccl.text();
  std::vector<AssumedSoftware> rivals;
  for (const NcclVersion era : nccl_eras) {
    if (era >= oldest_nccl_era[scenario.cluster().host.generation])
      rivals.push_back({era.text(), assumed.gdr_level, assumed.mpi});
  }
  return best_of(scenario, unrecorded, assumed, rivals);
}

}  // namespace ringside
