#pragma once

#include <cstdint>
#include <vector>

#include "measure/logs/failure.hpp"
#include "measure/logs/nccl_launch.hpp"

namespace ringside {

/// Finds the launches of nccl-tests and rccl-tests in a log, line by line.
class NcclTextReader {
 public:
  explicit NcclTextReader(Shell& shell) : shell_{shell} {}

  /// Returns whether the line belongs to such a launch.
  bool read(const Line& line);
  void fail(const Failure& failure, const Place& place);
  /// Where NCCL's own lines go: to the last launch, or else to the first to come.
  [[nodiscard]] DebugFacts& debug() { return outputs_.empty() ? early_debug_ : outputs_.back().launch.debug; }
  [[nodiscard]] std::vector<Observation> finish() &&;

 private:
  /// The parts of a launch's output, in order. One that comes out of order starts another launch.
  enum class Part : std::uint8_t { version, name, parameters, device_list, devices, heading, rows, footer, end };

  struct Output {
    NcclLaunch launch;
    RowAssembler table;
    Part reached = Part::version;
    std::string parameters;  ///< the line of them, which is the same in all processes of a launch
    int footers = 0;
    bool from_other_rank = false;
  };

  Output& enter(Part part, const Place& place);
  bool read_header(const Line& line);
  bool read_device(const Line& line);
  bool read_table(const Line& line);
  bool read_footer(const Line& line);
  /// How many outputs from `first` on came from one launch whose processes all took themselves for rank 0; else 0.
  [[nodiscard]] std::size_t count_without_mpi(std::size_t first) const;

  Shell& shell_;
  DebugFacts early_debug_;
  std::vector<Output> outputs_;
};

}  // namespace ringside
