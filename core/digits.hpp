#pragma once

// Reads the number in a name such as "node12".

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ringside {

/// 12 for ("node", "node12"); nothing unless only digits follow the prefix.
[[nodiscard]] inline std::optional<std::int64_t> number_after(std::string_view prefix, std::string_view word) {
  if (!word.starts_with(prefix)) return std::nullopt;
  word.remove_prefix(prefix.size());
  std::int64_t number = 0;
  const auto [end, failure] = std::from_chars(word.begin(), word.end(), number);
  return failure == std::errc{} && end == word.end() && number >= 0 ? std::optional{number} : std::nullopt;
}

}  // namespace ringside
