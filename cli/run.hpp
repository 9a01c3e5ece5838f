#pragma once

// predict-cli as a function.

#include <iosfwd>
#include <string>
#include <vector>

namespace ringside {

/// Takes the words after the program's name, and returns the exit status.
[[nodiscard]] int run(std::vector<std::string> words, std::istream& in, std::ostream& out, std::ostream& err);

}  // namespace ringside
