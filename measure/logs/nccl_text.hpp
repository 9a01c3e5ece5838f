#pragma once

// Reads the text output of nccl-tests, rccl-tests and Ringside's workers.

#include <vector>

#include "measure/logs/failure.hpp"
#include "measure/logs/nccl_outputs.hpp"

namespace ringside {

/// Finds their launches in a log, line by line.
class NcclTextReader {
 public:
  explicit NcclTextReader(CommandTracker& commands) : commands_{commands} {}

  /// Returns whether the line belongs to such a launch.
  bool read(const Line& line);
  void fail(const Failure& failure, const Place& place);
  /// Where NCCL's own lines go: to the last launch, or else to the first to come.
  [[nodiscard]] NcclDebugInfo& debug() { return outputs_.empty() ? early_debug_ : outputs_.back().launch.debug; }
  [[nodiscard]] std::vector<Observation> finish() &&;

 private:
  using Output = NcclOutput;
  using Part = NcclOutput::Part;

  Output& enter(Part part, const Place& place);
  /// What Ringside's workers add to the output of nccl-tests.
  bool read_worker_line(const Line& line);
  bool read_header(const Line& line);
  bool read_device(const Line& line);
  bool read_table(const Line& line);
  bool read_footer(const Line& line);

  CommandTracker& commands_;
  NcclDebugInfo early_debug_;
  std::vector<Output> outputs_;
};

}  // namespace ringside
