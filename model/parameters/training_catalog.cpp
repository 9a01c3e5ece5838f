#include "model/parameters/catalog.hpp"
#include "model/parameters/registrar.hpp"

namespace ringside {

TrainingParameters add_training_parameters(const Registrar& training) {
  constexpr std::string_view fitted = "rounded from a fit to the published runs of docs/capacity.md";
  constexpr std::string_view megatron = "Megatron-LM's default";
  const Registrar error = training.under("error");
  const auto add_error = [&](std::string_view name, double value, std::string_view meaning) {
    return error.add<double>(name, {value, 0, 10}, meaning, "set so that the range holds on those runs");
  };
  return {
      .efficiency = training.add<double>("efficiency", {0.67, 0.01, 1},
                                         "The share of its 16-bit peak that a GPU reaches in matrix products", fitted),
      .fp8_share = training.add<double>("fp8_share", {0.95, 0.01, 2}, "What is left of that share in FP8", fitted),
      .fp4_share = training.add<double>("fp4_share", {0.75, 0.01, 1}, "The same in FP4", fitted),
      .blackwell_share = training.add<double>("blackwell_share", {0.91, 0.01, 2},
                                              "The same on Blackwell, whose power limits its clocks", fitted),
      .ultra_gain = training.add<double>("ultra_gain", {1.15, 0.1, 10},
                                         "How much faster products are on an ultra GPU, at the same peak", fitted),
      .attention_share = training.add<double>(
          "attention_share", {0.92, 0.01, 10},
          "Attention's rate over that of those products, if the masked half of its work is counted", fitted),
      .ultra_attention_gain = training.add<double>("ultra_attention_gain", {1.17, 0.1, 10},
                                                   "How much faster again attention is there", fitted),
      .half_rate_width =
          training.add<double>("half_rate_width", {1130, 0, 1e6},
                               "The ffn at which an expert's products run at half the usual rate", fitted),
      .weight_traffic = training.add<double>(
          "weight_traffic", {14.6, 0, 1000},
          "How often a micro-batch moves the 16-bit size of a GPU's experts through its memory", fitted),
      .activation_traffic = training.add<double>(
          "activation_traffic", {10, 0, 1000},
          "How often a layer's activations pass through the GPU's memory outside of products", fitted),
      .expert_layer_launch = training.add<Seconds>(
          "expert_layer_launch", {6100, 0, 1e6},
          "The CPU's time for one layer of experts and one micro-batch, forward and backward", fitted),
      .tp_overlap = training.add<double>("tp_overlap", {0.59, 0, 1},
                                         "The share of tensor-parallel traffic that can run beside compute", fitted),
      .dispatch_overlap = training.add<double>("dispatch_overlap", {0.63, 0, 1},
                                               "The share of the experts' traffic that dispatch_overlap hides", fitted),
      .interference = training.add<double>("interference", {0.3, 0, 1},
                                           "What compute loses for each second that traffic runs beside it", fitted),
      .straggling = training.add<double>(
          "straggling", {0.025, 0, 1}, "The standard deviation of a GPU's time for a micro-batch, as a share", fitted),
      .bucket = training.add<double>("bucket", {40e6, 1e3, 1e12}, "The parameters in a bucket of gradients", megatron),
      .bucket_per_rank = training.add<double>("bucket_per_rank", {1e6, 0, 1e12},
                                              "Or so many for each rank of the group, if that is more", megatron),
      .usable_memory =
          training.add<double>("usable_memory", {0.94, 0.01, 1}, "The share of a GPU's memory that is left for tensors",
                               "a judgement: the CUDA context, NCCL's buffers and fragmentation"),
      .unanchored_error =
          add_error("unanchored", 0.18, "The half-width of a step's 90% range without an anchor, in log time"),
      .unanchored_experts_error =
          add_error("unanchored_experts", 0.35, "The same for a mixture of experts, where software matters more"),
      .anchored_error = add_error("anchored", 0.01, "The same at the anchor's size"),
      .error_per_doubling = add_error("per_doubling", 0.006, "What each doubling of GPUs from the anchor adds"),
      .error_per_doubling_of_load =
          add_error("per_doubling_of_load", 0.05, "What each halving or doubling of a GPU's work adds"),
      .other_layout_error =
          error.add<double>("other_layout", {0.15, 0, 10}, "What another model, layout or GPU than the anchor's adds",
                            "a judgement: kernels' efficiency depends on their shapes")};
}

InferenceParameters add_inference_parameters(const Registrar& inference) {
  return {inference.add<double>("usable_memory", {0.9, 0.01, 1},
                                "The share of a GPU's memory for weights and the KV cache", "vLLM's default"),
          inference.add<Seconds>("kv_transfer_latency", {380, 0, 1e7}, "What an engine adds to the transfer of a cache",
                                 "vLLM's published sweep; SGLang's gives 1,800 us")};
}

}  // namespace ringside
