#pragma once

// Parses TOML into a tree of Settings, and quotes strings for writing it.

#include <filesystem>
#include <string_view>

#include "config/setting.hpp"

namespace ringside {

inline constexpr Bytes largest_toml_file = mebibytes(4);

/// `source` names the text in messages.
[[nodiscard]] Setting parse_toml(std::string_view text, std::string_view source);
[[nodiscard]] Setting read_toml(const std::filesystem::path& file);

/// A value from the command line: a TOML list, inline table or quoted string, or else plain text.
[[nodiscard]] Setting parse_toml_value(std::string_view text, const Place& place);

/// In quotes, as a value. Bytes that are not UTF-8 are replaced.
[[nodiscard]] std::string toml_string(std::string_view text);

}  // namespace ringside
