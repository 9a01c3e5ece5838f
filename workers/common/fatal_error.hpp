#pragma once

// The exception for a CUDA, NCCL or MPI call that failed or timed out, after which the launch cannot go on.

#include <source_location>
#include <stdexcept>
#include <string>

#include "measure/observation.hpp"

namespace ringside {

class FatalError : public std::runtime_error {
 public:
  /// `what` is "NCCL failure", "timeout" or the like; the message is worded as nccl-tests words its own.
  FatalError(Status outcome, const std::string& what, const std::string& cause,
             std::source_location where = std::source_location::current())
      : std::runtime_error{"Test " + what + " " + base_name(where.file_name()) + ":" + std::to_string(where.line()) +
                           " '" + cause + "'"},
        status{outcome} {}

  Status status;

 private:
  static std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }
};

}  // namespace ringside
