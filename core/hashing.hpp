#pragma once

// A deterministic integer hash, for ECMP path choice and the like.

#include <cstdint>

namespace ringside {

/// Folds a value into a hash with the finaliser of SplitMix64. The same on every platform, as std::hash is not.
[[nodiscard]] constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash += 0x9e3779b97f4a7c15 * (value + 1);
  hash = (hash ^ (hash >> 30U)) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ (hash >> 27U)) * 0x94d049bb133111eb;
  return hash ^ (hash >> 31U);
}

/// Maps a hash to an index below `count`.
[[nodiscard]] constexpr int pick(std::uint64_t hash, int count) {
  return static_cast<int>(((hash >> 32U) * static_cast<std::uint64_t>(count)) >> 32U);
}

}  // namespace ringside
