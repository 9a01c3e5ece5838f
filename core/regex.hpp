#pragma once

// Regular expressions. std::regex takes seconds to compile, so only one file includes it.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace ringside {

/// In ECMAScript's syntax.
class Regex {
 public:
  enum class Letters : std::uint8_t { exact, any_case };
  /// The whole match, and then each group. One that took no part is empty.
  using Match = std::vector<std::string>;

  explicit Regex(const char* pattern, Letters letters = Letters::exact);

  [[nodiscard]] std::vector<Match> matches_in(const std::string& text) const;
  [[nodiscard]] std::string replace_in(const std::string& text, const char* replacement) const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace ringside
