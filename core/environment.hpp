#pragma once

// Reads this process's environment variables.

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

namespace ringside {

/// Empty if it is not set.
[[nodiscard]] inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

[[nodiscard]] inline std::map<std::string, std::string> environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::size_t sign = assignment.find('=');
    variables.emplace(assignment.substr(0, sign), assignment.substr(sign + 1));
  }
  return variables;
}

}  // namespace ringside
