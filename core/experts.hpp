#pragma once

// The libraries that bring kernels of their own, and the traffic of one layer of a mixture of experts.

#include <vector>

#include "core/collective.hpp"

namespace ringside {

enum class KernelLibrary : std::uint8_t { nccl, vllm, trtllm, deepep };
inline constexpr Names<KernelLibrary, 4> kernel_library_names{"library", {"nccl", "vllm", "trtllm", "deepep"}};
inline constexpr EnumArray<KernelLibrary, std::string_view, 4> kernel_library_titles{
    {"NCCL", "vLLM", "TensorRT-LLM", "DeepEP"}};

/// DeepEP has the first two, and TensorRT-LLM the others.
enum class ExpertMode : std::uint8_t { low_latency, normal, one_sided, two_sided };
inline constexpr Names<ExpertMode, 4> expert_mode_names{"mode", {"low_latency", "normal", "one_sided", "two_sided"}};

enum class TokenFormat : std::uint8_t { bf16, fp8, nvfp4 };
inline constexpr Names<TokenFormat, 3> token_format_names{"dtype", {"bf16", "fp8", "nvfp4"}};

/// A token picks its experts at random, or on as many GPUs as it can.
enum class ExpertChoice : std::uint8_t { random, spread };
inline constexpr Names<ExpertChoice, 2> expert_choice_names{"routing", {"random", "spread"}};

/// Where tokens go. It does not depend on their number or their size.
struct ExpertRouting {
  int experts = 1;
  int top_k = 1;
  int max_nodes = 0;     ///< that one token may go to; 0 for any number
  double imbalance = 1;  ///< the tokens of the fullest rank over those of the mean rank
  ExpertChoice choice = ExpertChoice::random;
  int sample = 1024;  ///< the tokens of each rank that a schedule follows. A judgement: it then rounds by under 1%

  auto operator<=>(const ExpertRouting&) const = default;
};

struct ExpertLayer {
  ExpertRouting routing;
  int hidden = 1;
  TokenFormat format = TokenFormat::bf16;  ///< of dispatch; combine has 16 bits
  ExpertMode mode = ExpertMode::low_latency;
  int sms = 20;  ///< the GPU's streaming multiprocessors that DeepEP's normal mode takes; this is its default

  /// FP8 has a 4-byte scale for 128 values, and NVFP4 a 1-byte scale for 16.
  [[nodiscard]] Bytes token_size(Collective collective) const {
    constexpr EnumArray<TokenFormat, double, 3> per_value{{2, 1 + 4.0 / 128, 0.5 + 1.0 / 16}};
    return Bytes{hidden * per_value[collective == Collective::dispatch ? format : TokenFormat::bf16]};
  }
  /// The size of a call counts each token once for each of its experts, as a plain all-to-all would send it.
  [[nodiscard]] Bytes call_size(Collective collective, double tokens) const {
    return token_size(collective) * tokens * routing.top_k;
  }

  auto operator<=>(const ExpertLayer&) const = default;
};

}  // namespace ringside
