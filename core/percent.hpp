#pragma once

// Formats a share as a percentage: "42%", "3.1%".

#include <fmt/core.h>

#include <cmath>
#include <string>

namespace ringside {

[[nodiscard]] inline std::string percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, std::abs(share) < 0.0995 ? 1 : 0);
}

}  // namespace ringside
