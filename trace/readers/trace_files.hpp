#pragma once

// The entry point for reading traces: finds the files, reads them side by side, and joins them into one job.

#include <iosfwd>
#include <span>

#include "trace/readers/recording.hpp"

namespace ringside {

struct TraceSources {
  std::vector<std::string> paths;  ///< files, folders, and "-" for `standard_input`
  std::istream& standard_input;
  std::ostream& progress;
  int threads = 1;
};

/// Formats are told apart by content. Throws an InputError if no file holds a trace.
[[nodiscard]] TracedJob read_traces(const TraceSources& sources, Warnings& warnings);

/// Gives the recordings their ranks, keeps one for each, and turns their groups into the job's. Requires one.
[[nodiscard]] TracedJob join_recordings(std::vector<Recording> recordings, Warnings& warnings);

}  // namespace ringside
