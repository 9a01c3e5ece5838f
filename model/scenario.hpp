#pragma once

#include <optional>
#include <vector>

#include "core/job.hpp"
#include "core/parameters.hpp"
#include "model/calibration/calibration.hpp"
#include "model/nccl/settings.hpp"
#include "model/placement.hpp"
#include "topology/fault.hpp"

namespace ringside {

/// Who chooses the algorithm of each point.
struct Selection {
  enum class Mode : std::uint8_t { nccl, best, named };

  Mode mode = Mode::nccl;
  std::vector<Algorithm> named;  ///< more than one for a family, of which the fastest runs
  std::optional<Protocol> protocol;
};

/// A cluster, a job and the parameters, checked and with all defaults filled in.
struct Scenario {
  Cluster cluster;
  Topology topology;
  Job job;  ///< one of its groups
  RankPlacement placement;
  NcclSettings nccl;
  Selection selection;
  Parameters parameters;
  Setting source;  ///< what was read, so that later errors can name their place
  /// Already applied to the parameters. It keeps only the measured jobs that bear on this scenario.
  std::optional<Calibration> calibration;
  std::vector<LinkFault> faults;  ///< already applied to the topology
  /// The jobs that run beside this one, each with one collective and one size.
  std::vector<Scenario> others;
  int number = 0;  ///< from 1 for one of those

  /// The place of a dotted key, or of the nearest table above it that was given.
  [[nodiscard]] Place place_of(std::string_view dotted_key) const;
  /// The setting at a dotted key, if it was given.
  [[nodiscard]] const Setting* find(std::string_view dotted_key) const { return source.find_path(dotted_key); }
};

/// Refuses a file of another kind, or of a newer format.
void check_scenario_format(const Setting& root);
/// The built-in GPUs with those of a scenario's [gpus] table.
[[nodiscard]] GpuCatalog read_gpus(const Setting& root);
/// The defaults under a scenario's [parameters] table.
[[nodiscard]] Parameters read_parameters(const Setting& root);
/// Where `built` has the same cluster and faults, its graph is shared and not built again.
[[nodiscard]] Scenario read_scenario(Setting root, Warnings& warnings, const Scenario* built = nullptr);
/// The same cluster, faults and other jobs under another [job] table, without building the graph again. It is not
/// calibrated.
[[nodiscard]] Scenario with_job(const Scenario& scenario, Setting job, Warnings& warnings);

}  // namespace ringside
