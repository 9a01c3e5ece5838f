#pragma once

// The entry point for reading measurements: finds the files, detects each one's format, and returns their runs.

#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "measure/observation.hpp"

namespace ringside {

/// --collective, --ranks, --nodes and --run-hosts, for the runs whose logs do not state them.
struct Hints {
  std::optional<Collective> collective;
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::vector<std::string> hosts;
  bool debug_logs_suffice = false;  ///< so that finding no run is no error if there is one of those
};

struct SkippedFile {
  std::string name;
  std::string reason;
  bool may_be_lost_run = false;  ///< possibly a failed launch: empty or with an error, and named like files with runs
};

struct Data {
  std::vector<Observation> runs;
  std::vector<SkippedFile> skipped;
  /// Files of NCCL's debug lines that belong to no run here, as a training job writes them. They are also `skipped`.
  std::vector<Observation> debug_logs;
};

/// Reads files, the files below folders in order of name, and `standard_input` for "-". Formats are told apart by
/// content. Damaged runs are returned with their status; an InputError is for a table that is malformed, and for
/// finding no run at all.
[[nodiscard]] Data read_data(std::span<const std::string> paths, const Hints& hints, std::istream& standard_input,
                             Warnings& warnings);

/// What a run lacks before it can be compared with a prediction, and the option that supplies it.
[[nodiscard]] std::optional<std::string> missing_fact(const Observation& run);

}  // namespace ringside
