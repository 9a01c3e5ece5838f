#pragma once

// Recognises crashes, timeouts and cancellations in the lines of a log.

#include <optional>
#include <string>

#include "measure/logs/line.hpp"
#include "measure/observation.hpp"

namespace ringside {

struct Failure {
  Status status = Status::crashed;
  std::string cause;
  bool from_nccl_tests = false;  ///< nccl-tests' own report of a failed call, which never follows its footer
};

/// `line 7 says "..."`, shortened around `start`.
[[nodiscard]] std::string quoted_line(const Line& line, std::size_t start = 0);

/// Recognises what a benchmark, a launcher, a scheduler or a shell prints when a job dies.
[[nodiscard]] std::optional<Failure> failure_in(const Line& line);

/// A much looser test, for a file without runs: whether a line reads like any program's error message.
[[nodiscard]] bool looks_like_error(const Line& line);

}  // namespace ringside
