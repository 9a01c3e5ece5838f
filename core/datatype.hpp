#pragma once

// The element types and reduction operators of a collective, as nccl-tests names them.

#include <cstdint>

#include "core/names.hpp"
#include "core/units.hpp"

namespace ringside {

enum class Datatype : std::uint8_t {
  int8,
  uint8,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  float32,
  float64,
  bfloat16,
  f8e4m3,
  f8e5m2,
};

inline constexpr Names<Datatype, 12> datatype_names{
    "datatype",
    {"int8", "uint8", "int32", "uint32", "int64", "uint64", "half", "float", "double", "bfloat16", "f8e4m3", "f8e5m2"}};

enum class Reduction : std::uint8_t { sum, prod, max, min, avg, mulsum };

inline constexpr Names<Reduction, 6> reduction_names{"reduction", {"sum", "prod", "max", "min", "avg", "mulsum"}};

/// Also takes the names that frameworks and old logs use, such as "bf16", "float32" and "char".
[[nodiscard]] std::optional<Datatype> find_datatype(std::string_view word);
[[nodiscard]] Datatype parse_datatype(std::string_view word, const Place& place);
[[nodiscard]] Bytes element_size(Datatype type);

}  // namespace ringside
