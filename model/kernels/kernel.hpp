#pragma once

// The kernels of vLLM, TensorRT-LLM and DeepEP, each of which has parameters of its own.

#include "core/job.hpp"
#include "model/algorithms/algorithm.hpp"

namespace ringside {

/// Those of experts stand in the order of ExpertMode, each dispatch before its combine.
enum class Kernel : std::uint8_t {
  vllm_one_shot,
  vllm_two_shot,
  vllm_symmetric_two_shot,
  vllm_multimem,
  trtllm_one_shot,
  trtllm_two_shot,
  low_latency_dispatch,
  low_latency_combine,
  normal_dispatch,
  normal_combine,
  one_sided_dispatch,
  one_sided_combine,
  two_sided_dispatch,
  two_sided_combine,
};
template <class Item>
using PerKernel = EnumArray<Kernel, Item, static_cast<std::size_t>(Kernel::two_sided_combine) + 1>;

/// Requires an algorithm that the library has.
[[nodiscard]] constexpr Kernel kernel_of(KernelLibrary library, ExpertMode mode, Algorithm algorithm,
                                         Collective collective) {
  const auto after = [](Kernel first, int steps) { return static_cast<Kernel>(static_cast<int>(first) + steps); };
  if (moves_tokens(collective)) {
    return after(Kernel::low_latency_dispatch,
                 2 * static_cast<int>(mode) + (collective == Collective::combine ? 1 : 0));
  }
  return after(library == KernelLibrary::vllm ? Kernel::vllm_one_shot : Kernel::trtllm_one_shot,
               static_cast<int>(algorithm) - static_cast<int>(Algorithm::one_shot));
}

}  // namespace ringside
