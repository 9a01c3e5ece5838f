#pragma once

// The ranges of message sizes that are judged together.

#include <algorithm>
#include <array>
#include <string>

#include "core/units.hpp"

namespace ringside {

/// A judgement: latency dominates the first band and bandwidth the last, and three more cover the transition.
inline constexpr std::array band_starts{Bytes{}, kibibytes(32), mebibytes(1), mebibytes(16), mebibytes(128)};
template <class Item>
using PerBand = std::array<Item, band_starts.size()>;

[[nodiscard]] inline std::size_t band_of(Bytes size) {
  return std::ranges::upper_bound(band_starts, size) - band_starts.begin() - 1;
}

/// "1 MiB to 8 MiB", or one size.
[[nodiscard]] inline std::string size_range(Bytes first, Bytes last) {
  return first == last ? format_size(first) : format_size(first) + " to " + format_size(last);
}

}  // namespace ringside
