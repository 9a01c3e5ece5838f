#pragma once

// The library that runs a collective. RCCL counts as NCCL.

#include <cstdint>

#include "core/names.hpp"

namespace ringside {

enum class Backend : std::uint8_t { nccl, mpi };
inline constexpr Names<Backend, 2> backend_names{"backend", {"nccl", "mpi"}};

[[nodiscard]] inline Backend parse_backend(std::string_view word, const Place& place) {
  return normalized_name(word) == "rccl" ? Backend::nccl : backend_names.parse(word, place);
}

}  // namespace ringside
