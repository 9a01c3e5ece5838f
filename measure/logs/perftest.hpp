#pragma once

// Reads the output of perftest's ib_write_bw, ib_read_bw and ib_send_bw, each a measurement of one rail.

#include <map>
#include <vector>

#include "measure/logs/failure.hpp"
#include "measure/logs/perftest_command.hpp"

namespace ringside {

/// Finds perftest's tests in a log, line by line. Each end of a test gives a run, with the hosts that the log names.
class PerftestReader {
 public:
  /// Returns whether the line belongs to such a test.
  bool read(const Line& line);
  [[nodiscard]] std::vector<Observation> finish() &&;

 private:
  struct End {
    Observation run;
    std::size_t prefix_words = 0;
    Bandwidth unit;  ///< 0 outside of its table
  };

  void open(const Line& line, const std::string& source, std::string_view verb);
  static bool read_setting(const Line& line, End& end);
  static bool read_row(const Line& line, End& end);
  bool read_failure(const Line& line, const std::string& source);

  std::vector<End> ends_;
  std::map<std::string, std::size_t> latest_;  ///< by the launcher's label of the lines
  PerftestCommand command_;                    ///< the latest, until its test starts
};

}  // namespace ringside
