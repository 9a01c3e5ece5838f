#include "core/datatype.hpp"

namespace ringside {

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
