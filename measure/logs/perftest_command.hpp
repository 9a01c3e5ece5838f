#pragma once

// What an echoed command says of a test of perftest, which itself prints no host name.

#include <optional>
#include <string>
#include <vector>

#include "measure/logs/line.hpp"

namespace ringside {

struct PerftestCommand {
  std::string verb;                ///< "write", "read" or "send"
  std::vector<std::string> hosts;  ///< where it runs, and its server, as far as it says
  std::string device;
  bool uses_gpu = false;
};

[[nodiscard]] std::optional<PerftestCommand> perftest_command_in(const Line& line);

/// "node1" of pdsh's "node1: ...". A time of day before it is passed over. Empty if there is no such label.
[[nodiscard]] std::string labelled_host(const Line& line);

}  // namespace ringside
