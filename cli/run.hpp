#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace ringside {

/// The whole of predict-cli, given its arguments without the program's name. Returns the exit status.
[[nodiscard]] int run(std::vector<std::string> words, std::ostream& out, std::ostream& err);
/// With another stream for standard input.
[[nodiscard]] int run(std::vector<std::string> words, std::istream& in, std::ostream& out, std::ostream& err);

}  // namespace ringside
