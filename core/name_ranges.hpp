#pragma once

// Expands and compresses Slurm-style host lists, such as "gpu[01-04,7]".

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace ringside {

/// Splits a list at the commas and blanks that stand outside of brackets.
[[nodiscard]] std::vector<std::string> list_entries(std::string_view list);

/// The names that a pattern such as Slurm's "gpu[01-04,7]" stands for, in order. Refuses more than `most`.
[[nodiscard]] std::vector<std::string> expand_ranges(std::string_view pattern, std::size_t most, const Place& place);

/// The reverse: patterns that stand for these names in this order.
[[nodiscard]] std::vector<std::string> as_ranges(std::span<const std::string> names);
/// The same as one text, cut short if it is long.
[[nodiscard]] std::string brief_ranges(std::span<const std::string> names);

/// With numbers by their value, so that "n9" comes before "n10".
[[nodiscard]] bool naturally_less(std::string_view first, std::string_view second);

}  // namespace ringside
