#include "capacity/inference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "capacity/expert_calls.hpp"
#include "model/parameters/catalog.hpp"

namespace ringside {
namespace {

/// NVFP4 has a 1-byte scale for 16 values.
Bytes size_of(Precision precision) {
  constexpr EnumArray<Precision, double, 4> sizes{{2, 2, 1, 0.5 + 1.0 / 16}};
  return Bytes{sizes[precision]};
}

/// What one GPU keeps of a request with so many tokens. Where there are fewer KV heads than GPUs, they are repeated.
Bytes cache_of(const Inference& inference, double tokens) {
  const Transformer& model = inference.model;
  const double values = model.latent
                            ? model.latent->key_value_rank + model.latent->rope_dim
                            : std::ceil(1.0 * model.kv_heads / inference.tp) * (model.head_dim + model.value_dim);
  const double kept =
      (model.layers - model.window_layers) * tokens + model.window_layers * std::min<double>(tokens, model.window);
  return size_of(inference.kv_precision) * values * kept / inference.pp;
}

Bytes weights_of(const Inference& inference) {
  const Transformer& model = inference.model;
  const double of_layer = model.common_parameters() / inference.tp +
                          model.expert_parameters() / (inference.ep > 1 ? inference.ep : inference.tp);
  // Embeddings are not quantised.
  return size_of(inference.precision) * of_layer * std::ceil(1.0 * model.layers / inference.pp) +
         value_size * model.embedding_parameters() * (inference.pp == 1 ? 2 : 1) / inference.tp;
}

/// One pass through all layers, with so many tokens in each tensor-parallel group.
void add_pass(const Inference& inference, CallStage stage, double tokens, int nvlink_domain, StepPlan& plan) {
  const Transformer& model = inference.model;
  const double routed_layers = inference.ep > 1 ? model.layers - model.dense_layers : 0;
  const Bytes activations = value_size * tokens * model.hidden;
  std::vector<StepCall> calls{{.kind = Parallelism::tp,
                               .group = {inference.tp},
                               .size = activations,
                               // After the attention, and after an MLP that is split.
                               .count = 2.0 * model.layers - routed_layers,
                               .library = inference.engine},
                              {Parallelism::pp,
                               Collective::sendrecv,
                               {inference.pp, std::max(inference.tp, inference.ep)},
                               activations / inference.tp,
                               inference.pp - 1.0}};
  ExpertCalls experts{model,         inference.dispatcher,     inference.precision, {inference.ep},
                      nvlink_domain, stage == CallStage::step, inference.imbalance};
  for (const Collective collective : {Collective::dispatch, Collective::combine})
    calls.push_back(experts.call(collective, std::ceil(tokens / inference.tp), routed_layers));
  for (StepCall& call : calls) {
    call.stage = stage;
    if (call.group.size > 1 && call.count > 0) plan.calls.push_back(std::move(call));
  }
}

}  // namespace

StepPlan plan_step(const Inference& given, int gpus, const Cluster& cluster, const Parameters& parameters,
                   const Place& place) {
  Inference inference = given;
  Transformer& model = inference.model;
  // Multi-token prediction is left out.
  model.mtp_layers = 0;
  const GpuPreset& gpu = cluster.host;
  if (gpu.memory == Bytes{})
    throw InputError{place, "the memory of GPU '" + gpu.name + "' is not known; give memory in its [gpus] table"};
  require_multiple(model.heads, "heads", inference.tp, "tp", place);
  if (inference.ep > 1) {
    if (model.experts < inference.ep) throw Infeasible{place, "ep needs a mixture of at least as many experts"};
    require_multiple(inference.ep, "GPUs that share the experts (ep)", inference.tp, "tp", place);
  }
  const double instance = 1.0 * std::max(inference.tp, inference.ep) * inference.pp;
  if (gpus < instance)
    throw Infeasible{place, fmt::format("one copy of the model needs {} GPUs, and there are {}", instance, gpus)};
  gpus -= gpus % static_cast<int>(instance);

  const std::optional<Seconds> compute = inference.decode_compute.on(cluster);
  StepPlan plan{.gpus = gpus, .compute = compute.value_or(Seconds{}), .replicas = gpus / (inference.tp * inference.pp)};
  if (compute) plan.tokens = 1.0 * inference.batch * plan.replicas;
  const int domain = std::max(gpu.nvlink_domain, gpu.gpus_per_node);
  add_pass(inference, CallStage::step, inference.batch, domain, plan);
  add_pass(inference, CallStage::prefill, inference.prompt, domain, plan);
  // From a copy that prefills to one that decodes, on another node. All of a copy's GPUs send at once.
  if (const int stride = std::max(static_cast<int>(instance), gpu.gpus_per_node); gpus >= 2 * stride) {
    plan.calls.push_back({.collective = Collective::sendrecv,
                          .group = {2, stride},
                          .size = cache_of(inference, inference.prompt),
                          .stage = CallStage::kv_transfer});
  }
  const InferenceParameters& ids = catalog().inference;
  const Bytes of_request = cache_of(inference, 1.0 * inference.prompt + inference.output);
  const MemoryFootprint memory{.weights = weights_of(inference),
                               .available = gpu.memory * parameters[ids.usable_memory],
                               .kv_cache = of_request * inference.batch};
  plan.memory = memory;
  plan.serving = {inference.prefill_compute.on(cluster), parameters[ids.kv_transfer_latency],
                  std::max(0.0, std::floor((memory.available - memory.weights) / of_request))};
  return plan;
}

}  // namespace ringside
