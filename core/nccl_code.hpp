#pragma once

// Decodes the integer that ncclGetVersion returns.

#include <cstdint>
#include <string>

namespace ringside {

/// "2.21.5" for NCCL's version code 22105; empty for anything else.
[[nodiscard]] inline std::string nccl_version_text(std::int64_t code) {
  const int per_major = code >= 10'000 ? 10'000 : 1'000;
  if (code / per_major != 2) return "";
  return "2." + std::to_string(code % per_major / 100) + "." + std::to_string(code % 100);
}

}  // namespace ringside
