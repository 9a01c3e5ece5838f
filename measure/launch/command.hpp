#pragma once

// Command lines of the programs that Ringside starts, and the search of PATH.

#include <span>
#include <string>
#include <vector>

#include "measure/variables.hpp"

namespace ringside {

/// A program with its arguments, which no shell sees, and what to add to its environment.
struct CommandLine {
  std::vector<std::string> words;
  Variables env;

  /// As it would be typed in a shell.
  [[nodiscard]] std::string text() const;
};

/// The path of an executable file, given that or its name on PATH. Empty if there is none.
[[nodiscard]] std::string find_program(const std::string& name);

}  // namespace ringside
