#pragma once

// A release of NCCL 2.

#include <compare>
#include <string>

#include "core/given.hpp"

namespace ringside {

struct NcclVersion {
  /// A version without a patch number stands for the last patch of its series.
  static constexpr int last_patch = 99;

  int minor = 0;
  int patch = last_patch;

  [[nodiscard]] constexpr bool since(int first_minor, int first_patch = 0) const {
    return *this >= NcclVersion{first_minor, first_patch};
  }
  [[nodiscard]] std::string text() const;
  constexpr auto operator<=>(const NcclVersion&) const = default;
};

inline constexpr NcclVersion newest_nccl{30};

/// "2.21.5", "2.21", "2.28.9+cuda13.0", "2.21.5-1" or the code 22105.
[[nodiscard]] NcclVersion parse_nccl_version(const TextValue& release, Warnings& warnings);

}  // namespace ringside
