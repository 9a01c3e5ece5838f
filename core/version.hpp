#pragma once

// The release of Ringside.

#include <string_view>

namespace ringside {

inline constexpr std::string_view ringside_version = "0.1.0";

}  // namespace ringside
