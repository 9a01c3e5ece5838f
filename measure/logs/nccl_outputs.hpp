#pragma once

// Sorts the nccl-tests outputs of one log into runs. A test that was built without MPI prints one output for each
// process, all as rank 0 (MPI singletons); those are joined into one run with the status no_mpi.

#include <cstdint>
#include <vector>

#include "measure/logs/nccl_launch.hpp"

namespace ringside {

/// The sweep that a test's line of parameters promises.
struct AnnouncedSweep {
  std::optional<Bytes> largest;
  double factor = 1;
  Bytes step;

  /// Takes that line, or the later one that lowers the largest size.
  void read(const Line& line);
  [[nodiscard]] bool goes_beyond(Bytes size) const { return largest && size * factor + step <= *largest; }
};

/// A part of a log that looks like the output of one launch of nccl-tests.
struct NcclOutput {
  /// In the order of printing. A part that comes out of order starts another output.
  enum class Part : std::uint8_t { version, name, parameters, device_list, devices, heading, rows, footer, end };

  NcclLaunch launch;
  RowAssembler table;
  Part began = Part::version;
  Part reached = Part::version;
  std::string parameters;    ///< the "nThread ... minBytes ..." line, the same in all processes of a launch
  std::optional<int> label;  ///< the rank label that the launcher put on that line
  AnnouncedSweep announced;
  int footers = 0;
  std::string last_warning;
};

/// Also marks the outputs that are truncated, or interleaved with another launch's.
[[nodiscard]] std::vector<Observation> sort_into_runs(std::vector<NcclOutput> outputs);

}  // namespace ringside
