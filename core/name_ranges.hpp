#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace ringside {

/// Splits a list at the commas and blanks that stand outside of brackets.
[[nodiscard]] std::vector<std::string> list_entries(std::string_view list);

/// The names that a pattern such as Slurm's "gpu[01-04,7]" stands for, in order. Refuses more than `most`.
[[nodiscard]] std::vector<std::string> expand_ranges(std::string_view pattern, std::size_t most, const Place& place);

}  // namespace ringside
