#pragma once

// A job placed on a cluster, with the parameters by which it is predicted.

#include <optional>
#include <vector>

#include "core/parameters.hpp"
#include "model/calibration/calibration.hpp"
#include "model/cluster_model.hpp"
#include "model/nccl/settings.hpp"
#include "model/placement.hpp"

namespace ringside {

/// What a scenario asks. A what-if is an edited copy, which shares the cluster unless it changes that.
struct ScenarioDescription {
  SharedCluster cluster;
  JobDescription job;
  std::vector<JobDescription> other_jobs;
  std::vector<ParameterValue> parameters;  ///< which win over a calibration, and which a fit leaves alone
};

/// The same, checked and with all defaults filled in.
struct Scenario {
  ScenarioDescription asked;
  Job job;  ///< one of its groups
  RankPlacement placement;
  NcclSettings nccl;
  AlgorithmSelection selection;
  Parameters parameters;
  /// Already applied to the parameters. It keeps only the measured jobs that bear on this scenario.
  std::optional<Calibration> calibration;
  /// The jobs that run beside this one, each with one collective and one size.
  std::vector<Scenario> others;
  int number = 0;  ///< 0 for the main job, and from 1 for the others

  [[nodiscard]] const Cluster& cluster() const { return asked.cluster->cluster(); }
  [[nodiscard]] const Topology& topology() const { return asked.cluster->topology(); }
  [[nodiscard]] const std::vector<LinkFault>& faults() const { return asked.cluster->faults(); }

  /// Where a key of the job was given, or else the job itself.
  template <class Value>
  [[nodiscard]] const Place& place_of(const Stated<Value>& key) const {
    return (key ? key->origin : asked.job.origin).place;
  }
  [[nodiscard]] const Place& place_of_variable(std::string_view name) const {
    const EnvVariable* variable = asked.job.env.find(name);
    return (variable != nullptr ? variable->origin : asked.job.origin).place;
  }
};

/// Throws an InputError where a job does not fit the cluster.
[[nodiscard]] Scenario make_scenario(ScenarioDescription asked, Warnings& warnings);
/// Another job beside the same other jobs, which stay where they are. It is not calibrated.
[[nodiscard]] Scenario with_job(const Scenario& scenario, JobDescription job, Warnings& warnings);

}  // namespace ringside
