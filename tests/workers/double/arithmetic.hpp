#pragma once

// The reductions of the NCCL test double, on the CPU.

#include <nccl.h>

#include <string>
#include <vector>

namespace ringside::test_double {

[[nodiscard]] std::size_t size_of(ncclDataType_t type);

/// Reduces equally long buffers in the arithmetic of their type, rounding at each step as NCCL does. An operation that
/// is not built in is a sum of the inputs times `scalar`, which is one element.
[[nodiscard]] std::string reduced(const std::vector<std::string>& inputs, ncclDataType_t type, ncclRedOp_t operation,
                                  const std::string& scalar);

}  // namespace ringside::test_double
