#pragma once

// Turns measured runs into jobs on a scenario's cluster, for both the fit and the verdicts.

#include <map>
#include <string>

#include "calibrate/run_curve.hpp"
#include "model/alike_hosts.hpp"
#include "model/scenario.hpp"

namespace ringside {

/// All that the model needs to know of a run. Runs that agree in it share one model.
struct RunJob {
  Backend backend = Backend::nccl;
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  int ranks_per_node = 1;
  std::optional<int> group_size;  ///< of a run that is split into groups
  int group_stride = 1;
  int gpus_per_thread = 1;
  bool back_to_back = true;
  Datatype datatype = Datatype::float32;
  Reduction reduction = Reduction::sum;
  std::optional<NcclVersion> nccl;
  std::vector<Algorithm> algorithms;  ///< that MPI was forced to use
  std::optional<MpiLibrary> mpi;
  bool device_buffers = false;
  Variables env;
  /// Empty where it does not matter. Otherwise the hosts of the first run whose hosts had equivalent links.
  std::vector<int> hosts;

  auto operator<=>(const RunJob&) const = default;
};

/// No measurement beats the line rate by more than this. A judgement: timers and rounded rates explain a few percent,
/// and a wrong count of NICs or a wrong unit far more.
inline constexpr double most_share_of_line_rate = 1.1;

/// Whether a run shows any variable that bears on its times. One that shows none takes the scenario's.
[[nodiscard]] bool records_settings(const Observation& run);

class RunJobs {
 public:
  RunJobs(Scenario scenario, AssumedSoftware assumed) : scenario_{std::move(scenario)}, assumed_{std::move(assumed)} {}

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }

  /// These throw an InputError, without a place, that says why a run cannot stand for a job there.
  [[nodiscard]] RunJob describe(const Observation& run, Warnings& warnings);
  [[nodiscard]] RunJob describe(const RunCurve& curve, Warnings& warnings);
  /// The scenario with this job alone, and with as many nodes as it needs.
  [[nodiscard]] ScenarioDescription scenario_of(const RunJob& job, Warnings& warnings);

 private:
  [[nodiscard]] int nodes_of(const Observation& run, int ranks, Warnings& warnings) const;
  void check_hardware(const Observation& run, int nodes, int ranks, Warnings& warnings) const;
  void add_mpi_software(const Observation& run, RunJob& job) const;
  void add_software(const Observation& run, RunJob& job, Warnings& warnings) const;
  [[nodiscard]] std::vector<int> hosts_that_matter(const Observation& run, int nodes);

  Scenario scenario_;
  AssumedSoftware assumed_;
  AlikeHosts alike_{scenario_.asked.cluster};
  std::map<int, SharedCluster> resized_;  ///< by nodes
};

}  // namespace ringside
