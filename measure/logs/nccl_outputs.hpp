#pragma once

#include <cstdint>
#include <vector>

#include "measure/logs/nccl_launch.hpp"

namespace ringside {

/// A stretch of a log that looks like the output of one launch of nccl-tests.
struct NcclOutput {
  /// In the order of printing. A part that comes out of order starts another output.
  enum class Part : std::uint8_t { version, name, parameters, device_list, devices, heading, rows, footer, end };

  NcclLaunch launch;
  RowAssembler table;
  Part began = Part::version;
  Part reached = Part::version;
  std::string parameters;    ///< the line of them, which is the same in all processes of a launch
  std::optional<int> label;  ///< the launcher's, on that line
  int footers = 0;
  std::string last_warning;
};

/// Joins the outputs of processes that each took themselves for rank 0, and marks those that are cut short or mixed up.
[[nodiscard]] std::vector<Observation> sort_into_runs(std::vector<NcclOutput> outputs);

}  // namespace ringside
