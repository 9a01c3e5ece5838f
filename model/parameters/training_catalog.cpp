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
      .efficiency = training.add<double>("efficiency", {0.6, 0.01, 1},
                                         "The share of its 16-bit peak that a GPU reaches while it computes", fitted),
      .fp8_share = training.add<double>("fp8_share", {0.85, 0.01, 1}, "What is left of that share in FP8", fitted),
      .tp_overlap = training.add<double>("tp_overlap", {0.5, 0, 1},
                                         "The share of tensor-parallel traffic that can run beside compute",
                                         "a judgement: the backward pass can hide it, and the forward pass hardly"),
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
      .anchored_error = add_error("anchored", 0.01, "The same at the anchor's size"),
      .error_per_doubling = add_error("per_doubling", 0.006, "What each doubling of GPUs from the anchor adds"),
      .error_per_doubling_of_load =
          add_error("per_doubling_of_load", 0.05, "What each halving or doubling of a GPU's work adds"),
      .other_layout_error =
          error.add<double>("other_layout", {0.15, 0, 10}, "What another model, layout or GPU than the anchor's adds",
                            "a judgement: kernels' efficiency depends on their shapes")};
}

}  // namespace ringside
