#pragma once

// Process 0's output: the nccl-tests table, the JSON file, and the records for `predict-cli measure`.

#include <mutex>

#include "core/stopwatch.hpp"
#include "workers/common/table.hpp"

namespace ringside {

/// Prints and saves the run after each point. Until `finish`, the saved status is "truncated".
class Recorder {
 public:
  /// Throws an InputError if the output file cannot be written.
  Recorder(const Benchmark& benchmark, const LaunchInfo& launch, Observation run);

  void add(const Row& row);
  void add(const Overhead& overhead);
  void note(std::string text);
  /// Returns whether the run is good.
  [[nodiscard]] bool finish();
  /// From any thread. A finished run stays as it is.
  void fail(Status status, std::string_view cause);

 private:
  void print(const std::string& text) const;
  void publish();

  const Benchmark& benchmark_;
  std::mutex mutex_;
  Observation run_;
  Totals totals_;
  std::optional<Bandwidth> least_busbw_;
  bool finished_ = false;
  std::size_t points_sent_ = 0;
  Stopwatch since_saved_;
};

}  // namespace ringside
