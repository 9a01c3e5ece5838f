#pragma once

// Reads the output of the Intel MPI Benchmarks (IMB).

#include <optional>
#include <string>
#include <vector>

#include "measure/logs/failure.hpp"
#include "measure/logs/shell.hpp"

namespace ringside {

/// Finds IMB's tables in a log, line by line. Each table is a run.
class ImbReader {
 public:
  explicit ImbReader(CommandTracker& commands) : commands_{commands} {}

  /// Returns whether the line belongs to such a table.
  bool read(const Line& line);
  /// Returns whether a table was open.
  bool fail(const Failure& failure);
  [[nodiscard]] std::vector<Observation> finish() &&;

 private:
  struct Benchmark {
    Observation run;
    std::optional<int> ranks;
    std::size_t prefix_words = 0;
    std::vector<std::string> columns;
  };

  void open(const Line& line, std::string_view name);
  void close(bool whole);
  static bool read_row(const Line& line, Benchmark& benchmark);

  CommandTracker& commands_;
  std::optional<Launch> launch_;
  std::string date_;
  bool prints_whole_reduce_scatter_ = false;  ///< as releases up to 2019.0 do; later ones print one rank's share
  std::optional<Benchmark> benchmark_;
  std::vector<Observation> runs_;
};

}  // namespace ringside
