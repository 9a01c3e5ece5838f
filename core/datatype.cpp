#include "core/datatype.hpp"

namespace ringside {

std::optional<Datatype> find_datatype(std::string_view word) {
  const std::string name = normalized_name(word);
  if (name == "bf16") return Datatype::bfloat16;
  if (name == "fp16" || name == "float16") return Datatype::float16;
  if (name == "fp32" || name == "float32") return Datatype::float32;
  if (name == "fp64" || name == "float64") return Datatype::float64;
  if (name == "char") return Datatype::int8;
  if (name == "int") return Datatype::int32;
  if (name == "fp8e4m3") return Datatype::f8e4m3;
  if (name == "fp8e5m2") return Datatype::f8e5m2;
  return datatype_names.find(word);
}

Datatype parse_datatype(std::string_view word, const Place& place) {
  const auto type = find_datatype(word);
  return type ? *type : datatype_names.parse(word, place);
}

Bytes element_size(Datatype type) {
  switch (type) {
    case Datatype::int64:
    case Datatype::uint64:
    case Datatype::float64: return bytes(8);
    case Datatype::int32:
    case Datatype::uint32:
    case Datatype::float32: return bytes(4);
    case Datatype::float16:
    case Datatype::bfloat16: return bytes(2);
    default: return bytes(1);
  }
}

}  // namespace ringside
