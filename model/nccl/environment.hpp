#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/setting.hpp"
#include "topology/host_paths.hpp"

namespace ringside {

/// A [job.env] table, read as NCCL reads its environment. It remembers which variables were asked for.
class Environment {
 public:
  Environment(const Setting& table, Warnings& warnings) : table_{table}, warnings_{warnings} {}

  /// An empty value counts as unset. `name` must outlive the environment.
  [[nodiscard]] const Setting* find(std::string_view name);
  /// A C integer: decimal, 0x or octal. As in NCCL, a suffix is dropped, but here with a warning.
  [[nodiscard]] std::optional<int> integer(std::string_view name, int least, int most);
  [[nodiscard]] std::optional<bool> flag(std::string_view name);
  /// A path type by its upper-case name or its old number.
  [[nodiscard]] std::optional<PathType> level(std::string_view name);

  /// Returns NAME=value for the variables that were asked for, and warns about each other one unless it is harmless.
  [[nodiscard]] std::vector<std::string> finish();

 private:
  const Setting& table_;
  Warnings& warnings_;
  std::vector<std::string_view> modelled_;
};

}  // namespace ringside
