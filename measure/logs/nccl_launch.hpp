#pragma once

// Turns what one launch of nccl-tests printed, as text or as JSON, into a run.

#include <optional>
#include <string>
#include <vector>

#include "measure/logs/debug_lines.hpp"
#include "measure/logs/nccl_row.hpp"
#include "measure/logs/shell.hpp"
#include "measure/observation.hpp"

namespace ringside {

struct ListedDevice {
  int rank = 0;
  int group = 0;
  std::string host;
  std::string gpu;
  int index = 0;  ///< on its host
  std::string bus;
};

struct NcclLaunch {
  Observation run;  ///< what needs no interpreting; `test` is the program's name, where the output gives it
  Launch command;
  NcclDebugInfo debug;
  int ranks_per_process = 1;
  std::string forced_algorithm;
  std::vector<ListedDevice> devices;
  NcclColumns columns;
  std::vector<NcclRow> rows;
};

/// Works out the job and the points. The caller has already marked a truncated output.
[[nodiscard]] Observation to_observation(NcclLaunch launch);

}  // namespace ringside
