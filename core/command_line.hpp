#pragma once

// What all of the programs share in parsing their arguments with CLI11.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/version.hpp"

namespace ringside {

inline void add_version_option(CLI::App& app, const std::string& program) {
  app.set_version_flag("--version", program + " (Ringside) " + std::string{ringside_version}, "Print the version");
}

/// Returns false after printing the help or the version. `command` is the one whose help an error points to.
[[nodiscard]] inline bool parse_words(CLI::App& app, std::vector<std::string> words, const std::string& command,
                                      std::ostream& out) {
  std::ranges::reverse(words);
  try {
    app.parse(words);
    return true;
  } catch (const CLI::CallForHelp&) {
    out << app.help();
  } catch (const CLI::CallForVersion& version) {
    out << version.what() << '\n';
  } catch (const CLI::ParseError& error) {
    throw InputError{{}, std::string{error.what()} + "; see '" + command + " --help'"};
  }
  return false;
}

}  // namespace ringside
