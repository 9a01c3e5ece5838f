#include "calibrate/next_measurement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "calibrate/fit_settings.hpp"
#include "calibrate/run_jobs.hpp"

namespace ringside {
namespace {

/// What training jobs use, besides the scenario's own.
constexpr std::array usual_collectives{Collective::all_reduce, Collective::all_gather, Collective::alltoall};
constexpr Bytes smallest_size = bytes(8);

Bytes largest_size_for(Backend backend) { return backend == Backend::mpi ? mebibytes(16) : gibibytes(1); }

void add_sweep(JobMeasurements& series) {
  const Job& job = series.scenario.job;
  for (Bytes wanted = smallest_size; wanted <= largest_size_for(job.backend); wanted = wanted * 2) {
    const Bytes size = rounded_size(series.collective, wanted, element_size(job.datatype), job.ranks());
    if (size > Bytes{})
      series.points.push_back({.size = size, .option = series.predictor.choose(size, series.scenario.parameters)});
  }
}

std::string command_for(const JobMeasurements& series) {
  const Job& job = series.scenario.job;
  const std::string launcher = fmt::format("mpirun -np {} -N {}", job.ranks(), job.ranks_per_node);
  const std::string_view name = collective_names[series.collective];
  if (job.backend == Backend::nccl) return fmt::format("{} {}_perf -b 8 -e 1G -f 2 -g 1", launcher, name);
  return fmt::format("{} ringside-mpi --collective {} -b 8 -e 16M -f 2", launcher, name);
}

}  // namespace

std::vector<std::unique_ptr<JobMeasurements>> candidate_jobs_for(const Scenario& scenario,
                                                                 const AssumedSoftware& assumed,
                                                                 const Measurements& measured) {
  const JobMeasurements& largest =
      **std::ranges::max_element(measured.series, {}, [](const auto& series) { return series->scenario.job.ranks(); });
  const Job& model_job = largest.scenario.job;
  const int per_node =
      model_job.backend == Backend::mpi ? model_job.ranks_per_node : scenario.cluster().host.gpus_per_node;
  const int available =
      std::min(std::max(scenario.cluster().nodes, model_job.nodes), std::max(1, most_ranks_suggested / per_node));

  std::set<Collective> collectives{usual_collectives.begin(), usual_collectives.end()};
  collectives.insert(scenario.job.collectives.begin(), scenario.job.collectives.end());
  std::erase_if(collectives, moves_tokens);
  Warnings ignored;
  RunJobs jobs{scenario, assumed};
  std::vector<std::unique_ptr<JobMeasurements>> possible;
  for (const int nodes :
       std::set{1, std::min(2, available), std::min(suggested_node_growth * model_job.nodes, available)}) {
    for (const Collective collective : collectives) {
      Observation run{
          .backend = model_job.backend, .collective = collective, .nodes = nodes, .ranks = nodes * per_node};
      if (const auto& release = largest.scenario.asked.job.nccl) run.nccl = release->value.text();
      try {
        auto series =
            std::make_unique<JobMeasurements>(jobs.scenario_of(jobs.describe(run, ignored), ignored), ignored);
        add_sweep(*series);
        possible.push_back(std::move(series));
      } catch (const InputError&) {
        // The cluster, or its settings, cannot run this one.
        continue;
      }
    }
  }
  return possible;
}

std::optional<NextMeasurement> most_informative_job(std::span<const std::unique_ptr<JobMeasurements>> jobs,
                                                    std::span<const InformationGain> gains) {
  if (gains.empty()) return std::nullopt;
  const auto best = std::ranges::max_element(gains, {}, &InformationGain::information);
  const JobMeasurements& series = *jobs[best - gains.begin()];
  NextMeasurement next{series.collective, series.scenario.job.nodes, series.scenario.job.ranks(), command_for(series)};
  for (const std::size_t index : best->narrowed_parameters) next.sharpens.push_back(catalog().registry[index].name);
  return next;
}

}  // namespace ringside
