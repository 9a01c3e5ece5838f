#pragma once

// Tells how far a long simulation has come, and how long it will still take.

#include <cstdint>
#include <iosfwd>
#include <mutex>
#include <string>

#include "core/stopwatch.hpp"

namespace ringside {

/// A run that is over in a moment writes nothing. Threads may share it.
class FlowProgress {
 public:
  FlowProgress(double transfers, std::ostream& out) : total_{transfers}, out_{out} {}

  /// Also the place where a run stops if it is asked to.
  void add(std::int64_t transfers);
  /// A result that is ready before the others. It is held back until the run has proved to be long.
  void add_result(const std::string& text);

 private:
  [[nodiscard]] bool is_long() const;

  double total_;
  std::ostream& out_;
  std::mutex mutex_;
  double done_ = 0;
  std::string held_back_;
  Stopwatch since_start_;
  Stopwatch since_shown_;
};

}  // namespace ringside
