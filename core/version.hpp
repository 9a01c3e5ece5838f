#pragma once

#include <string_view>

namespace ringside {

inline constexpr std::string_view ringside_version = "0.1.0";

}  // namespace ringside
