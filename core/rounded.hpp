#pragma once

// Formats large numbers for people to read.

#include <fmt/core.h>

#include <cmath>
#include <string>

#include "core/units.hpp"

namespace ringside {

/// "12,345".
[[nodiscard]] inline std::string grouped(double whole) {
  std::string text = fmt::format("{:.0f}", whole);
  for (auto place = std::ssize(text) - 3; place > (whole < 0 ? 1 : 0); place -= 3) text.insert(place, ",");
  return text;
}

/// Three digits, for a sentence: "0.0123", "8.31", "126,000", "14.2 million".
[[nodiscard]] inline std::string rounded(double value) {
  if (std::abs(value) >= 999.5e9) return rounded(value / 1e12) + " trillion";
  if (std::abs(value) >= 999.5e6) return rounded(value / 1e9) + " billion";
  if (std::abs(value) >= 999.5e3) return rounded(value / 1e6) + " million";
  const std::string digits = fmt::format("{:.3g}", value);
  return std::abs(value) < 999.5 ? digits : grouped(std::stod(digits));
}

/// "45.2 us", "1.3 ms", "8.31 s".
[[nodiscard]] inline std::string rounded(Seconds time) {
  const double count = in_microseconds(time);
  if (std::abs(count) < 999.5) return rounded(std::round(count * 100) / 100) + " us";
  return std::abs(count) < 999.5e3 ? rounded(count / 1e3) + " ms" : rounded(time.value()) + " s";
}

}  // namespace ringside
