#pragma once

// Bounds the size and depth of a TOML text before the parser sees it.

#include <string_view>

#include "core/error.hpp"

namespace ringside {

/// Refuses, before it is parsed, a text whose tree would be too large or too deep. toml++ has no limit on dotted keys,
/// and follows them until the stack ends.
void check_toml_limits(std::string_view text, const Place& place);

}  // namespace ringside
