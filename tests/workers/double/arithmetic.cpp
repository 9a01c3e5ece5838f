#include "tests/workers/double/arithmetic.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace ringside::test_double {
namespace {

/// The narrow types are CUDA's own, so that they check the worker's encoding independently.
template <class Action>
auto with_type(ncclDataType_t type, Action action) {
  switch (static_cast<int>(type)) {
    case ncclInt8: return action(std::int8_t{}, std::uint64_t{});
    case ncclUint8: return action(std::uint8_t{}, std::uint64_t{});
    case ncclInt32: return action(std::int32_t{}, std::uint64_t{});
    case ncclUint32: return action(std::uint32_t{}, std::uint64_t{});
    case ncclInt64: return action(std::int64_t{}, std::uint64_t{});
    case ncclUint64: return action(std::uint64_t{}, std::uint64_t{});
    case ncclFloat16: return action(__half{}, float{});
    case ncclFloat32: return action(float{}, float{});
    case ncclFloat64: return action(double{}, double{});
    case ncclBfloat16: return action(__nv_bfloat16{}, float{});
    case ncclBfloat16 + 1: return action(__nv_fp8_e4m3{}, float{});
    default: return action(__nv_fp8_e5m2{}, float{});
  }
}

template <class Wide>
Wide combined(ncclRedOp_t operation, Wide a, Wide b) {
  if (operation == ncclProd) return a * b;
  if (operation == ncclMax) return std::max(a, b);
  return operation == ncclMin ? std::min(a, b) : a + b;
}

template <class Number, class Wide>
std::string reduced_as(const std::vector<std::string>& inputs, ncclRedOp_t operation, const std::string& scalar) {
  const auto rounded = [](Wide value) { return static_cast<Wide>(static_cast<Number>(value)); };
  const auto load = [](const std::string& buffer, std::size_t offset) {
    Number number{};
    std::memcpy(static_cast<void*>(&number), &buffer[offset], sizeof number);
    return static_cast<Wide>(number);
  };
  const auto ranks = static_cast<Wide>(inputs.size());
  const bool divides_last = operation == ncclAvg && std::is_integral_v<Number>;
  Wide factor = scalar.empty() ? 1 : load(scalar, 0);
  if (operation == ncclAvg && !divides_last) factor = rounded(1 / ranks);

  std::string result = inputs.front();
  for (std::size_t offset = 0; offset < result.size(); offset += sizeof(Number)) {
    Wide total = rounded(load(inputs.front(), offset) * factor);
    for (std::size_t rank = 1; rank < inputs.size(); ++rank)
      total = rounded(combined(operation, total, rounded(load(inputs[rank], offset) * factor)));
    const auto number = static_cast<Number>(divides_last ? total / ranks : total);
    std::memcpy(&result[offset], &number, sizeof number);
  }
  return result;
}

}  // namespace

std::size_t size_of(ncclDataType_t type) {
  return with_type(type, [](auto number, auto /*wide*/) { return sizeof number; });
}

std::string reduced(const std::vector<std::string>& inputs, ncclDataType_t type, ncclRedOp_t operation,
                    const std::string& scalar) {
  return with_type(type, [&]<class Number, class Wide>(Number /*number*/, Wide /*wide*/) {
    return reduced_as<Number, Wide>(inputs, operation, scalar);
  });
}

}  // namespace ringside::test_double
