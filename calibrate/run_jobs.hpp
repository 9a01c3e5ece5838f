#pragma once

#include <map>
#include <string>

#include "measure/observation.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// The dotted keys of a [job] table, with their values.
using JobSpec = std::map<std::string, std::string>;

/// Whether a run shows any variable that bears on its times. One that shows none takes the scenario's.
[[nodiscard]] bool records_settings(const Observation& run);

/// Turns runs into jobs on a scenario's cluster. The scenario must outlive it.
class RunJobs {
 public:
  RunJobs(const Scenario& scenario, Assumptions assumed, Warnings& warnings);

  /// Throws an InputError, without a place, that says why a run cannot stand for a job there.
  [[nodiscard]] JobSpec describe(const Observation& run) const;
  /// The scenario with this job, and with as many nodes as it needs.
  [[nodiscard]] Setting scenario_of(const JobSpec& spec) const;

 private:
  [[nodiscard]] int nodes_of(const Observation& run, int ranks) const;
  void check_hardware(const Observation& run, int nodes, int ranks) const;
  void add_software(const Observation& run, JobSpec& spec) const;

  const Scenario& scenario_;
  Assumptions assumed_;
  GpuCatalog gpus_;
  Warnings& warnings_;
};

}  // namespace ringside
