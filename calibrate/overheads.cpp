#include "calibrate/overheads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "calibrate/fit_settings.hpp"
#include "calibrate/series.hpp"
#include "core/statistics.hpp"
#include "measure/runs_table.hpp"

namespace ringside {
namespace {

/// The largest single-threaded probe: a library reduces on one thread, and small sizes would measure the cache.
const Overhead* find(const Observation& run, Construct construct) {
  const Overhead* largest = nullptr;
  for (const Overhead& overhead : run.overheads) {
    if (overhead.construct != construct || overhead.threads != 1 || !is_plausible(overhead.time)) continue;
    if (largest == nullptr || overhead.size > largest->size) largest = &overhead;
  }
  return largest;
}

using ProbeValues = std::map<std::size_t, std::vector<double>>;

void add_rate(const Overhead* reduction, Parameter<Bandwidth> parameter, ProbeValues& probes) {
  if (reduction != nullptr) probes[parameter.index].push_back((reduction->size / reduction->time).value());
}

/// Takes the longer of a call and a kernel launch, since an NCCL call launches at least one kernel.
void add_launch(const Observation& run, Parameter<Seconds> parameter, ProbeValues& probes) {
  Seconds longest;
  for (const Construct construct : {Construct::call, Construct::kernel_launch}) {
    const Overhead* overhead =
        run.backend == Backend::nccl || construct == Construct::call ? find(run, construct) : nullptr;
    if (overhead != nullptr) longest = std::max(longest, overhead->time);
  }
  if (longest > Seconds{}) probes[parameter.index].push_back(longest.value());
}

}  // namespace

std::vector<MeasuredParameter> measured_parameters(const Scenario& scenario, std::span<const Observation> runs,
                                                   Warnings& warnings) {
  const Catalog& ids = catalog();
  const GpuCatalog& gpus = *scenario.asked.cluster->description().presets;
  const Generation generation = scenario.cluster().host.generation;
  ProbeValues probes;
  for (const Observation& run : runs) {
    if (!measures_overheads(run)) continue;
    const GpuPreset* gpu = gpus.find(run.gpu);
    if (run.backend == Backend::mpi) {
      add_launch(run, ids.mpi.call_overhead, probes);
      add_rate(find(run, Construct::host_reduction), ids.mpi.reduce_rate, probes);
    } else if (scenario.cluster().has_gpus() && (gpu == nullptr || gpu->generation == generation)) {
      add_launch(run, ids.launch_per_gpu, probes);
      add_rate(find(run, Construct::device_reduction), ids.gpu[generation].reduce_rate, probes);
    } else {
      warnings.add({run_name(run)}, fmt::format("its overheads are not used, as it ran on {} and the scenario has {}",
                                                run.gpu, scenario.cluster().host.name));
    }
  }
  for (const std::size_t index : pinned_parameters(scenario)) probes.erase(index);
  std::vector<MeasuredParameter> measured;
  for (auto& [index, values] : probes) {
    const ParameterSpec& spec = ids.registry[index];
    measured.push_back({index, std::clamp(median(std::move(values)), spec.least, spec.most), overhead_prior_spread});
  }
  return measured;
}

}  // namespace ringside
