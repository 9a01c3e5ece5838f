#pragma once

// String helpers: trimming, splitting, "did you mean" suggestions and plurals.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// The non-empty pieces between any of the separators, trimmed.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Lower-case letters and digits only, so that "AllReduce", "all_reduce" and "all-reduce" compare equal.
[[nodiscard]] std::string normalized_name(std::string_view text);

/// The known word that `word` most likely misspells or abbreviates, if one is close.
[[nodiscard]] std::optional<std::string_view> closest(std::string_view word, std::span<const std::string_view> known);

/// "did you mean 'x'?" where a known word is close, otherwise the list of them.
[[nodiscard]] std::string suggestion(std::string_view word, std::span<const std::string_view> known);

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Letters, digits, '.', '-' and '_': what can stand in a list of names, and means nothing to a shell.
[[nodiscard]] bool is_plain_name(std::string_view name);

/// The first few items, then how many more there are.
[[nodiscard]] std::string abridged(std::span<const std::string> items, std::size_t most = 3);

/// "1 node", "2 nodes".
[[nodiscard]] std::string counted(long long count, std::string_view noun);

}  // namespace ringside
