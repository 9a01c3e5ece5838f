#pragma once

// Reads the output of the OSU Micro-Benchmarks.

#include <cstdint>
#include <optional>
#include <vector>

#include "measure/logs/failure.hpp"
#include "measure/logs/shell.hpp"

namespace ringside {

/// Finds OSU's tests in a log, line by line.
class OsuReader {
 public:
  explicit OsuReader(CommandTracker& commands) : commands_{commands} {}

  /// Returns whether the line belongs to such a test.
  bool read(const Line& line);
  /// Returns whether a test was running. OSU prints no footer, so one runs until other output starts.
  bool fail(const Failure& failure);
  void close();
  [[nodiscard]] std::vector<Observation> finish() &&;

 private:
  struct Test {
    Observation run;
    Launch launch;
    std::optional<int> ranks;
    std::size_t prefix_words = 0;
    std::size_t columns = 0;  ///< of numbers
    std::size_t value_column = 0;
    bool has_size = true;
    bool has_transmit_size = false;  ///< the last column, which a derived datatype adds
    double last_size = -1;
    double streams = 0;  ///< messages that a bandwidth column sums over; 0 where the column is a time
  };

  void open(const Line& line, std::string_view title);
  static void read_heading(const Line& line, Test& test);
  static bool read_row(const Line& line, Test& test);

  CommandTracker& commands_;
  std::optional<Test> test_;
  std::vector<Observation> runs_;
};

}  // namespace ringside
