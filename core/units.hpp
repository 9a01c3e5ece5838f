#pragma once

// Times, sizes and bandwidths as distinct types, with their parsing and formatting.

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace ringside {

/// A number in base units (seconds, bytes, bytes a second) that mixes only with its own kind.
template <class Dimension>
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(double base_units) : value_{base_units} {}

  [[nodiscard]] constexpr double value() const { return value_; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }

  friend constexpr auto operator<=>(Quantity, Quantity) = default;
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return Quantity{a.value_ + b.value_}; }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return Quantity{a.value_ - b.value_}; }
  friend constexpr Quantity operator*(Quantity a, double factor) { return Quantity{a.value_ * factor}; }
  friend constexpr Quantity operator*(double factor, Quantity a) { return a * factor; }
  friend constexpr Quantity operator/(Quantity a, double divisor) { return Quantity{a.value_ / divisor}; }
  friend constexpr double operator/(Quantity a, Quantity b) { return a.value_ / b.value_; }

 private:
  double value_ = 0;
};

using Seconds = Quantity<struct TimeDimension>;
using Bytes = Quantity<struct SizeDimension>;
/// Always in one direction.
using Bandwidth = Quantity<struct RateDimension>;

constexpr Seconds operator/(Bytes size, Bandwidth rate) { return Seconds{size.value() / rate.value()}; }
constexpr Bandwidth operator/(Bytes size, Seconds time) { return Bandwidth{size.value() / time.value()}; }

constexpr Seconds microseconds(double count) { return Seconds{count / 1e6}; }
constexpr Bandwidth gigabytes_per_second(double count) { return Bandwidth{count * 1e9}; }
constexpr Bytes bytes(std::int64_t count) { return Bytes{static_cast<double>(count)}; }
constexpr Bytes kibibytes(double count) { return Bytes{count * 1024}; }
constexpr Bytes mebibytes(double count) { return kibibytes(count * 1024); }
constexpr Bytes gibibytes(double count) { return mebibytes(count * 1024); }

constexpr double in_microseconds(Seconds time) { return time.value() * 1e6; }
constexpr double in_gigabytes_per_second(Bandwidth rate) { return rate.value() / 1e9; }
constexpr std::int64_t whole_bytes(Bytes size) { return static_cast<std::int64_t>(size.value()); }

/// Far above any GPU's memory, and still exact in a double.
inline constexpr Bytes largest_size = gibibytes(1024 * 1024);

/// "400 Gb/s", "400Gbps", "50 GB/s". A bare "400" or "400G" is refused: bits or bytes?
[[nodiscard]] Bandwidth parse_bandwidth(std::string_view text, const Place& place);
/// "1024", "64K", "1.5G", "8 GiB". As in nccl-tests, every suffix is a power of two.
[[nodiscard]] Bytes parse_size(std::string_view text, const Place& place);
/// "1.5 us", "8.3 s". A bare number is refused.
[[nodiscard]] Seconds parse_duration(std::string_view text, const Place& place);

/// "512 B", "64 KiB", "1.5 GiB".
[[nodiscard]] std::string format_size(Bytes size);

}  // namespace ringside
