#pragma once

// A job's environment variables, parsed by NCCL's rules.

#include <optional>
#include <string_view>
#include <vector>

#include "core/given.hpp"
#include "topology/host_paths.hpp"

namespace ringside {

struct EnvVariable {
  std::string name;
  std::string value;
  Origin origin;
};

/// A job's environment variables, in the order in which they were given.
struct EnvTable {
  std::vector<EnvVariable> variables;

  /// Null if it is not there.
  [[nodiscard]] const EnvVariable* find(std::string_view name) const;
  void set(const std::string& name, std::string value, Place place = {});
};

/// Such a table, read as NCCL reads its environment. It remembers which variables were asked for.
class Environment {
 public:
  Environment(const EnvTable& table, Warnings& warnings) : table_{table}, warnings_{warnings} {}

  /// An empty value counts as unset.
  [[nodiscard]] const EnvVariable* find(std::string_view name);
  /// A C integer: decimal, 0x or octal. As in NCCL, a suffix is dropped, but here with a warning.
  [[nodiscard]] std::optional<int> integer(std::string_view name, int least, int most);
  [[nodiscard]] std::optional<bool> flag(std::string_view name);
  /// A flag that only the value 1 sets. Any other but 0 gets a warning.
  [[nodiscard]] bool flag_of_one(std::string_view name);
  /// A path type by its upper-case name or its old number.
  [[nodiscard]] std::optional<PathType> level(std::string_view name);

  /// Returns NAME=value for the variables that were asked for, and warns about each other one unless it is harmless.
  [[nodiscard]] std::vector<std::string> finish();

 private:
  const EnvTable& table_;
  Warnings& warnings_;
  std::vector<std::string> modelled_;
};

}  // namespace ringside
