#pragma once

#include <optional>
#include <string>

#include "measure/logs/line.hpp"
#include "measure/observation.hpp"

namespace ringside {

struct Failure {
  Status status = Status::crashed;
  std::string cause;
  bool from_nccl_tests = false;
};

/// Recognises what a benchmark, a launcher, a scheduler or a shell prints when a job dies.
[[nodiscard]] std::optional<Failure> failure_in(const Line& line);

}  // namespace ringside
