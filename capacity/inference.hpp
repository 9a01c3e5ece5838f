#pragma once

// A model that is being served: the calls of a decode step, of a prefill and of the KV cache's transfer, and its
// memory. Its compute time is the user's figure.

#include "capacity/by_hardware.hpp"
#include "capacity/step_plan.hpp"
#include "core/parameters.hpp"

namespace ringside {

struct Inference {
  Transformer model;
  Precision precision = Precision::bf16;  ///< of the weights
  Precision kv_precision = Precision::bf16;
  int tp = 1;
  int pp = 1;
  int ep = 1;
  Dispatcher dispatcher = Dispatcher::deepep;
  KernelLibrary engine = KernelLibrary::vllm;  ///< whose all-reduce runs
  double imbalance = 1;
  int batch = 1;   ///< the requests that one tensor-parallel group decodes at once
  int prompt = 1;  ///< with `output`, the tokens of a request
  int output = 1;
  ByHardware<Seconds> decode_compute;
  ByHardware<Seconds> prefill_compute;  ///< of one prompt
};

/// The step is one of decoding. Throws Infeasible where the layout does not go onto these GPUs.
[[nodiscard]] StepPlan plan_step(const Inference& given, int gpus, const Cluster& cluster, const Parameters& parameters,
                                 const Place& place);

}  // namespace ringside
