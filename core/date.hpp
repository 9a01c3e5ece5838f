#pragma once

// The current UTC time in ISO 8601, as in "2026-03-01T12:00:00Z".

#include <string>

namespace ringside {

[[nodiscard]] std::string date_now();

}  // namespace ringside
