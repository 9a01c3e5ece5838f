#pragma once

// The model as fitted to one cluster: parameter estimates, and the errors and corrections of each measured job.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "core/mpi_library.hpp"
#include "model/parameters/catalog.hpp"

namespace ringside {

/// A fitted parameter with its 90% interval, in base units.
struct ParameterEstimate {
  std::size_t index = 0;  ///< into the registry
  double value = 0;
  double low = 0;
  double high = 0;
  bool determined = true;  ///< otherwise the value is the default, and the interval the prior's
};

/// All that tells one job on a cluster from another.
struct JobKey {
  Backend backend = Backend::nccl;
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  int ranks = 1;
  int gpus_per_thread = 1;
  std::string nccl;                   ///< empty where it was not known
  std::vector<std::string> settings;  ///< NAME=value, sorted: variables, forced choices and faults
  Reach reach = Reach::gpu_link;

  auto operator<=>(const JobKey&) const = default;
};

/// What a calibration remembers of a job that it saw. Errors and corrections are logarithms of ratios of times.
struct MeasuredJob {
  JobKey key;
  std::vector<std::string> options;  ///< the algorithms and protocols that ran
  double noise = 0;                  ///< the standard deviation between launches; 0 with only one
  std::vector<Bytes> sizes;          ///< rising
  std::vector<double> errors;        ///< for each size, the magnitude of the physical model's cross-validated error
  std::vector<double> correction;    ///< for each size, measured over fitted; empty where it is left out
};

/// Descriptions by key, such as "gpu" and "nic_rate".
using Hardware = std::map<std::string, std::string>;

/// The software settings that best fitted the runs that did not record theirs. Empty where none was assumed.
struct AssumedSoftware {
  std::string nccl;
  std::string gdr_level;  ///< NCCL_NET_GDR_LEVEL
  std::optional<MpiLibrary> mpi;
};

struct Provenance {
  std::string date;
  std::string scenario;
  std::vector<std::string> data;
  int runs = 0;
  int points = 0;
  double cross_validated_error = 0;  ///< the median, as a logarithm
};

struct Calibration {
  std::string file;  ///< where it was read from
  Provenance provenance;
  Hardware hardware;
  AssumedSoftware assumed;
  std::vector<std::string> concerns;  ///< signs that the cluster was not healthy when it was measured
  std::vector<ParameterEstimate> estimates;
  std::vector<MeasuredJob> jobs;
  /// An earlier release fitted it to another model, so its errors say nothing about this one's.
  bool is_outdated = false;
};

}  // namespace ringside
