#pragma once

// A description of the command line, from which the man page and the shell completions are generated.

#include <string>
#include <vector>

namespace ringside {

struct OptionUsage {
  std::vector<std::string> names;  ///< with their dashes, or the one of an operand such as SCENARIO
  std::string value;               ///< empty for a flag
  std::string help;
  std::vector<std::string> choices;  ///< where the values can be listed

  [[nodiscard]] bool is_operand() const { return !names.front().starts_with('-'); }
};

struct CommandUsage {
  std::string name;
  std::string summary;
  std::string footer;  ///< with an example
  std::vector<OptionUsage> options;
};

struct Usage {
  std::string summary;
  std::vector<CommandUsage> commands;  ///< the default one first
};

[[nodiscard]] std::string man_page(const Usage& usage);
[[nodiscard]] std::string bash_completion(const Usage& usage);
[[nodiscard]] std::string zsh_completion(const Usage& usage);

}  // namespace ringside
