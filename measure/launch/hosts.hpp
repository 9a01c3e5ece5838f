#pragma once

// Parses --hosts: host lists and hostfiles in the syntax of Slurm and mpirun.

#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace ringside {

inline constexpr int most_hosts = 65'536;

struct HostList {
  std::vector<std::string> names;  ///< each once, in order
  std::optional<int> slots;        ///< processes on each, where the list says
};

/// "a,b", Slurm's "gpu[01-04,7]", mpirun's "a:8,b:8", or "@FILE" for a file of these or of "a slots=8" lines. A host
/// that is named again gets another slot.
[[nodiscard]] HostList parse_hosts(const std::string& text, const Place& place);

}  // namespace ringside
