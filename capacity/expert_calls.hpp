#pragma once

// The dispatch and the combine of a model's expert layers, as each dispatcher makes them.

#include <algorithm>

#include "capacity/step_plan.hpp"

namespace ringside {

/// As NVIDIA's recipes set them.
inline constexpr int hybridep_sms = 32;

struct ExpertCalls {
  const Transformer& model;
  Dispatcher dispatcher = Dispatcher::nccl;
  Precision precision = Precision::bf16;  ///< in which tokens are dispatched, if the library can
  RankGroup group;
  int nvlink_domain = 1;
  bool decodes = false;
  double imbalance = 1;

  [[nodiscard]] bool fits_domain() const { return group.size * group.stride <= nvlink_domain; }

  /// No times of HybridEP are published. Like TensorRT-LLM's one-sided kernel it writes each token once to each GPU
  /// over NVLink, and like DeepEP's normal mode once to each node beyond. TensorRT-LLM falls back on DeepEP there.
  [[nodiscard]] StepCall call(Collective collective, double tokens, double count) const {
    ExpertLayer layer{.routing = {model.experts, model.top_k, model.max_nodes, imbalance}, .hidden = model.hidden};
    KernelLibrary library = dispatcher == Dispatcher::nccl ? KernelLibrary::nccl : KernelLibrary::deepep;
    if (dispatcher > Dispatcher::deepep && fits_domain()) {
      library = KernelLibrary::trtllm;
      layer.mode = ExpertMode::one_sided;
    } else if (!decodes && library == KernelLibrary::deepep) {
      layer.mode = ExpertMode::normal;
      if (dispatcher == Dispatcher::hybridep) layer.sms = hybridep_sms;
    }
    if (precision >= Precision::fp8 && library != KernelLibrary::nccl) {
      layer.format =
          precision == Precision::fp4 && dispatcher == Dispatcher::trtllm ? TokenFormat::nvfp4 : TokenFormat::fp8;
    }
    StepCall made{Parallelism::ep, collective, group, layer.call_size(collective, tokens), count};
    // Even traffic is quicker to predict as what it is.
    if (library == KernelLibrary::nccl && imbalance == 1) {
      made.collective = Collective::alltoall;
    } else {
      made.library = library;
      made.experts = layer;
    }
    return made;
  }
};

}  // namespace ringside
