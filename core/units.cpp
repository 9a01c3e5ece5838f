#include "core/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace ringside {
namespace {

constexpr std::string_view prefixes = "kmgt";

struct Reading {
  double number = 0;
  std::string_view unit;
};

Reading read_number(std::string_view text, const Place& place, std::string_view example) {
  text = trimmed(text);
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || !std::isfinite(number) || number < 0) {
    throw InputError{place, fmt::format("'{}' must start with a number that is not negative, as in {}", text, example)};
  }
  std::string_view unit = trimmed(text.substr(end - text.data()));
  // Text from a document often has a no-break space before its unit.
  for (const std::string_view space : {"\u00a0", "\u202f"})
    unit.remove_prefix(unit.starts_with(space) ? space.size() : 0);
  if (unit.starts_with(',')) {
    throw InputError{place, fmt::format("'{}' has a comma; use a decimal point and no thousands separator", text)};
  }
  return {number, unit};
}

/// Removes a leading K, M, G or T and returns its factor; an "i" after it makes the base 1024.
double take_prefix(std::string_view& unit, double base) {
  const std::size_t index = unit.empty() ? std::string_view::npos : prefixes.find(lower_case(unit.substr(0, 1)));
  if (index == std::string_view::npos) return 1;
  unit.remove_prefix(1);
  if (unit.starts_with('i') || unit.starts_with('I')) {
    unit.remove_prefix(1);
    base = 1024;
  }
  return std::pow(base, static_cast<double>(index + 1));
}

}  // namespace

Bandwidth parse_bandwidth(std::string_view text, const Place& place) {
  constexpr std::array bit_units{"bit/s", "bits/s", "bit", "be"};
  constexpr std::array byte_units{"byte/s", "bytes/s"};
  constexpr std::array units_told_by_case{"b/s", "b/sec", "bps"};
  constexpr Bandwidth slowest{1e3};
  constexpr Bandwidth fastest{1e18};

  auto [number, unit] = read_number(text, place, "\"400 Gb/s\"");
  const double scale = take_prefix(unit, 1000);
  const auto is_in = [lower = lower_case(unit)](const auto& units) {
    return std::ranges::find(units, lower) != units.end();
  };
  if (!is_in(bit_units) && !is_in(byte_units) && !is_in(units_told_by_case)) {
    throw InputError{place, fmt::format(R"(the rate '{0}' needs a unit: write "{1} Gb/s" (bits) or "{1} GB/s" (bytes))",
                                        text, number)};
  }
  const bool in_bytes = is_in(byte_units) || (is_in(units_told_by_case) && unit.front() == 'B');
  const Bandwidth rate{number * scale / (in_bytes ? 1 : 8)};
  if (rate < slowest || rate > fastest) {
    throw InputError{place, fmt::format("the rate '{}' is out of range; give one from 1 kB/s to 10^6 TB/s", text)};
  }
  return rate;
}

Bytes parse_size(std::string_view text, const Place& place) {
  auto [number, unit] = read_number(text, place, R"(1024, "64K" or "8G")");
  const Bytes size{std::floor(number * take_prefix(unit, 1024))};
  if (!unit.empty() && lower_case(unit) != "b" && lower_case(unit) != "bytes") {
    throw InputError{place,
                     fmt::format("the size '{}' has an unknown unit; use K, M, G or T, or none for bytes", text)};
  }
  if (size > largest_size) {
    throw InputError{place, fmt::format("the size '{}' is above the limit of {}", text, format_size(largest_size))};
  }
  return size;
}

Seconds parse_duration(std::string_view text, const Place& place) {
  const auto [number, unit] = read_number(text, place, "\"1.5 us\"");
  if (unit == "s") return Seconds{number};
  if (unit == "min") return Seconds{number * 60};
  if (unit == "h") return Seconds{number * 3600};
  if (unit == "ms") return Seconds{number / 1e3};
  if (unit == "us" || unit == "µs") return microseconds(number);
  if (unit == "ns") return Seconds{number / 1e9};
  throw InputError{place,
                   fmt::format("the time '{}' needs a unit: h, min, s, ms, us or ns, as in \"{} us\"", text, number)};
}

std::string format_size(Bytes size) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  double count = size.value();
  std::size_t unit = 0;
  for (; count >= 1024 && unit + 1 < units.size(); ++unit) count /= 1024;
  return fmt::format("{:.4g} {}", count, units.at(unit));
}

}  // namespace ringside
