#pragma once

#include <string>

namespace ringside {

/// "2026-03-01T12:00:00Z".
[[nodiscard]] std::string date_now();

}  // namespace ringside
